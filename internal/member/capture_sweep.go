package member

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/schema"
)

// ErrDumping is an Installer's refusal to remove tables that a dump may have listed.
var ErrDumping = errors.New("a transaction that may be a dump is open, and would fail if the log's tables went; try again once it has ended")

// Expire implements Capture.
func (k *Keeper) Expire(ctx context.Context) error {
	if r, err := k.Member.Replay(ctx, k.Member.DB); err != nil || r.Replica {
		return err
	}
	if due, err := k.abandoned(ctx); err != nil || !due {
		return k.explain(err)
	}
	err := k.withLeases(ctx, tidyPatience, func(q Querier, _ surveyed) error { return k.Ledger.renew(ctx, q, nil) })
	if err == nil {
		err = k.sweep(ctx, tidyPatience)
	}
	return k.explain(err)
}

// abandoned takes no lock, so it may mistake an install that is under way.
func (k *Keeper) abandoned(ctx context.Context) (bool, error) {
	q := k.Member.DB
	found, err := k.look(ctx, q)
	if err != nil || len(found.objects) == 0 {
		return false, err
	}
	if found.has("lease") {
		if expired, err := k.Ledger.rows(ctx, q, "SELECT 1 FROM {lease} WHERE expires < {now}"); err != nil || len(expired) > 0 {
			return err == nil, err
		}
	}
	spare, unused, err := k.spareOf(ctx, q, found)
	return len(spare) > 0 || unused, err
}

// sweep drops the triggers that no lease needs, and then the log if nothing
// is left. Each table is a step of its own, so a busy one holds up no other.
func (k *Keeper) sweep(ctx context.Context, patience time.Duration) error {
	var tags []string
	survey := func(q Querier) (err error) {
		tags, err = k.sweepLog(ctx, q)
		return err
	}
	if err := k.persist(ctx, patience, survey); err != nil || len(tags) == 0 {
		return err
	}
	each := make([]Contention, len(tags))
	return k.retry(ctx, patience, func(c *Contention) error {
		var failures []error
		for i, tag := range tags {
			each[i].rest = 0
			failures = append(failures, k.exclusive(ctx, &each[i], func(q Querier) error { return k.sweepTag(ctx, q, tag) }))
			c.rest += each[i].rest
		}
		if err := errors.Join(failures...); err != nil {
			return err
		}
		return k.exclusive(ctx, c, survey)
	})
}

// sweepLog returns the tags that have spare triggers. With none, and with no
// lease, it removes the log.
func (k *Keeper) sweepLog(ctx context.Context, q Querier) ([]string, error) {
	spare, unused, err := k.spare(ctx, q)
	if err != nil {
		return nil, err
	}
	if unused {
		// A log without triggers does no harm until a later sweep.
		if err := k.Installer.Remove(ctx, q); !errors.Is(err, ErrDumping) {
			return nil, err
		}
	}
	var tags []string
	for _, trigger := range spare {
		if !slices.Contains(tags, trigger.Tag) {
			tags = append(tags, trigger.Tag)
		}
	}
	return tags, nil
}

func (k *Keeper) sweepTag(ctx context.Context, q Querier, tag string) error {
	spare, _, err := k.spare(ctx, q)
	if err != nil {
		return err
	}
	for _, trigger := range spare {
		if trigger.Tag != tag {
			continue
		}
		err := k.lock(ctx, q, schema.TableName{Schema: trigger.Schema, Name: trigger.Table}, true)
		if err == nil {
			err = ExecAll(ctx, q, trigger.Drop)
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", trigger.Table, err)
		}
	}
	_, err = k.fit(ctx, q, 0)
	return err
}

// spare lists the triggers that no lease needs, and reports whether there is
// a log with neither leases nor triggers.
func (k *Keeper) spare(ctx context.Context, q Querier) (spare []Trigger, unused bool, err error) {
	found, err := k.survey(ctx, q)
	if err != nil {
		return nil, false, err
	}
	return k.spareOf(ctx, q, found)
}

func (k *Keeper) spareOf(ctx context.Context, q Querier, found surveyed) (spare []Trigger, unused bool, err error) {
	var leases []leaseRow
	if found.has("lease") {
		if leases, err = k.Ledger.leases(ctx, q); err != nil {
			return nil, false, err
		}
	}
	triggers, err := k.Installer.Triggers(ctx, q)
	if err != nil {
		return nil, false, err
	}
	unused = len(found.objects) > 0 && len(leases) == 0 && len(triggers) == 0
	return slices.DeleteFunc(slices.Clone(triggers), func(t Trigger) bool {
		return slices.ContainsFunc(leases, func(l leaseRow) bool {
			return l.tag == t.Tag && (l.notify || !t.Notifies) && (!t.Ancestral || l.inPlace(triggers))
		})
	}), unused, nil
}

// inPlace is false once the leased table is dropped or renamed. Triggers that
// still name it would fail their own table's writes under LOCK TABLES.
func (l leaseRow) inPlace(triggers []Trigger) bool {
	return slices.ContainsFunc(triggers, func(t Trigger) bool { return t.Tag == l.tag && !t.Ancestral && strings.EqualFold(t.Table, l.name) })
}
