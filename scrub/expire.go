package scrub

import (
	"context"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
)

// ExpireIn removes from members, until Close, the capture that ended processes
// have left, even if this one captures nothing. It leaves alone a member that
// no statement has connected to.
func (m *Manager) ExpireIn(members []*member.Member) {
	// Even a read of a SQLite file can fail its writer, so that waits for a lull, though not for ever.
	const looksWithoutLull = 10
	// A job that runs for a few seconds does its share.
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
				if s := mem.DB.Stats(); mem.Behavior.NoQuestions || s.OpenConnections == 0 && s.MaxIdleTimeClosed+s.MaxLifetimeClosed+s.MaxIdleClosed == 0 {
					continue
				}
				// An account without the privileges leaves it to another process.
				_ = capture.Guarded(func() error {
					ctx, cancel := context.WithTimeout(m.ctx, capture.ReleaseTimeout)
					defer cancel()
					if look%looksWithoutLull != 0 && !m.settings.Of(mem).Undisturbed(ctx, m.settings.QuietTime()) {
						return nil
					}
					return m.settings.Of(mem).Expire(ctx)
				})
			}
		}
	})
}
