package trigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
)

// pruneSlice is how long one Tend prunes, so that the next renewal is in time.
const pruneSlice = 20 * time.Second

// Tend implements capture.Capture. Each part is a step of its own, so that none undoes another.
func (m *Manager) Tend(ctx context.Context, leases []capture.Lease, retention time.Duration) error {
	usable := false
	err := m.withLeases(ctx, installPatience, func(q member.Querier, found inventory) error {
		usable = found.identity != ""
		return m.Ledger.renew(ctx, q, leases)
	})
	if err != nil {
		return m.explain(fmt.Errorf("renew the leases: %w", err))
	}
	var errs []error
	if err := m.sweep(ctx, tidyPatience); !m.Installer.Busy(err) {
		errs = append(errs, err)
	}
	if _, fits := m.Installer.(Fitter); usable && fits {
		errs = append(errs, m.inPieces(ctx, &m.fitPace, func(q member.Querier, rows int) (bool, error) { return m.fit(ctx, q, rows) }))
	}
	if usable {
		if err := m.prune(ctx, retention); err != nil {
			errs = append(errs, fmt.Errorf("prune the change log: %w", err))
		}
	}
	return m.explain(errors.Join(errs...))
}

func (m *Manager) fit(ctx context.Context, q member.Querier, rows int) (more bool, _ error) {
	if fitter, ok := m.Installer.(Fitter); ok {
		return fitter.Fit(ctx, q, rows)
	}
	return false, nil
}

// inPieces runs each piece as a step of its own, for as long as the log is fit for use.
func (m *Manager) inPieces(ctx context.Context, pace *Pace, piece func(q member.Querier, rows int) (more bool, err error)) error {
	deadline := time.Now().Add(pruneSlice)
	return pace.Run(func(rows int) (more bool, err error) {
		err = m.withLeases(ctx, installPatience, func(q member.Querier, found inventory) (err error) {
			more = false
			if found.identity != "" {
				more, err = piece(q, rows)
			}
			return err
		})
		return more && time.Now().Before(deadline), err
	})
}

// prune marks the end of the log with the time, and deletes what lies before
// the newest mark that is older than retention.
func (m *Manager) prune(ctx context.Context, retention time.Duration) error {
	marked := false
	return m.inPieces(ctx, &m.prunePace, func(q member.Querier, rows int) (bool, error) {
		if !marked {
			head, err := m.Installer.Head(ctx, q)
			if err != nil {
				return false, err
			}
			if err := m.Ledger.mark(ctx, q, head); err != nil {
				return false, err
			}
			marked = true
		}
		old, err := m.Ledger.rows(ctx, q, "SELECT taken, head FROM {mark} WHERE taken <= {now} - ? ORDER BY taken DESC LIMIT 1", retention.Microseconds())
		if err != nil || len(old) == 0 {
			return false, err
		}
		if more, err := m.Installer.Prune(ctx, q, old[0][1], rows); more || err != nil {
			return more, err
		}
		return false, m.Ledger.exec(ctx, q, "DELETE FROM {mark} WHERE taken <= ?", old[0][0])
	})
}
