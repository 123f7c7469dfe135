package member

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// pruneSlice is how long one Tend prunes, so that the next renewal is in time.
const pruneSlice = 20 * time.Second

// Tend implements Capture. Each part is a step of its own, so that none undoes another.
func (k *Keeper) Tend(ctx context.Context, leases []Lease, retention time.Duration) error {
	usable := false
	err := k.withLeases(ctx, installPatience, func(q Querier, found surveyed) error {
		usable = found.identity != ""
		return k.Ledger.renew(ctx, q, leases)
	})
	if err != nil {
		return k.explain(fmt.Errorf("renew the leases: %w", err))
	}
	var errs []error
	if err := k.sweep(ctx, tidyPatience); !k.Installer.Busy(err) {
		errs = append(errs, err)
	}
	if _, fits := k.Installer.(Fitter); usable && fits {
		errs = append(errs, k.inPieces(ctx, &k.fitting, func(q Querier, rows int) (bool, error) { return k.fit(ctx, q, rows) }))
	}
	if usable {
		if err := k.prune(ctx, retention); err != nil {
			errs = append(errs, fmt.Errorf("prune the change log: %w", err))
		}
	}
	return k.explain(errors.Join(errs...))
}

func (k *Keeper) fit(ctx context.Context, q Querier, rows int) (more bool, _ error) {
	if fitter, ok := k.Installer.(Fitter); ok {
		return fitter.Fit(ctx, q, rows)
	}
	return false, nil
}

// inPieces gives each piece a step, for as long as the log is fit for use.
func (k *Keeper) inPieces(ctx context.Context, pace *Pace, piece func(q Querier, rows int) (more bool, err error)) error {
	deadline := time.Now().Add(pruneSlice)
	return pace.Run(func(rows int) (more bool, err error) {
		err = k.withLeases(ctx, installPatience, func(q Querier, found surveyed) (err error) {
			if more = false; found.identity != "" {
				more, err = piece(q, rows)
			}
			return err
		})
		return more && time.Now().Before(deadline), err
	})
}

// prune marks the end of the log with the time, and deletes what lies before
// the newest mark that is older than retention.
func (k *Keeper) prune(ctx context.Context, retention time.Duration) error {
	marked := false
	return k.inPieces(ctx, &k.pruning, func(q Querier, rows int) (bool, error) {
		if !marked {
			head, err := k.Installer.Head(ctx, q)
			if err != nil {
				return false, err
			}
			if err := k.Ledger.mark(ctx, q, head); err != nil {
				return false, err
			}
			marked = true
		}
		old, err := k.Ledger.rows(ctx, q, "SELECT taken, head FROM {mark} WHERE taken <= {now} - ? ORDER BY taken DESC LIMIT 1", retention.Microseconds())
		if err != nil || len(old) == 0 {
			return false, err
		}
		if more, err := k.Installer.Prune(ctx, q, old[0][1], rows); more || err != nil {
			return more, err
		}
		return false, k.Ledger.exec(ctx, q, "DELETE FROM {mark} WHERE taken <= ?", old[0][0])
	})
}
