package scrub

import (
	"context"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
)

// ExpireIn keeps removing from members the capture that ended processes have left, until Close. It
// does so even if this process captures nothing. It leaves alone a member that no statement has
// connected to.
func (m *Manager) ExpireIn(members []*member.Member) {
	// Even a read of a SQLite file can fail its writer, so a look waits for a quiet time. Every so
	// many looks, it does not.
	const forcedEvery = 10
	// The first look comes early, so that even a process that runs for a few seconds helps.
	const firstLook = 3 * time.Second
	m.running.Go(func() {
		every := 2 * m.settings.TendEvery()
		for look, pause := 1, min(every, firstLook); ; look, pause = look+1, every {
			select {
			case <-m.ctx.Done():
				return
			case <-time.After(pause):
			}
			for _, mem := range members {
				stats := mem.DB.Stats()
				neverConnected := stats.OpenConnections == 0 && stats.MaxIdleTimeClosed+stats.MaxLifetimeClosed+stats.MaxIdleClosed == 0
				if mem.Behavior.NoQuestions || neverConnected {
					continue
				}
				// An account without the privileges leaves it to another process.
				_ = capture.CatchPanic(func() error {
					ctx, cancel := context.WithTimeout(m.ctx, capture.ReleaseTimeout)
					defer cancel()
					if look%forcedEvery != 0 && !m.settings.Of(mem).Undisturbed(ctx, m.settings.QuietTime()) {
						return nil
					}
					return m.settings.Of(mem).Expire(ctx)
				})
			}
		}
	})
}
