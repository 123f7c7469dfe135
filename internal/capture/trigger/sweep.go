package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// ErrDumping is an Installer's refusal to remove tables that a dump may have listed.
var ErrDumping = errors.New("a transaction that may be a dump is open, and would fail if the log's tables went; try again once it has ended")

// Expire implements capture.Capture.
func (m *Manager) Expire(ctx context.Context) error {
	if r, err := m.Member.Replay(ctx, m.Member.DB); err != nil || r.Replica {
		return err
	}
	if due, err := m.abandoned(ctx); err != nil || !due {
		return m.explain(err)
	}
	err := m.withLeases(ctx, tidyPatience, func(q member.Querier, _ inventory) error { return m.Ledger.renew(ctx, q, nil) })
	if err == nil {
		err = m.sweep(ctx, tidyPatience)
	}
	return m.explain(err)
}

// abandoned reports whether there are expired leases, or objects that no lease needs. It takes no
// lock, so it may mistake an installation that is under way for those.
func (m *Manager) abandoned(ctx context.Context) (bool, error) {
	q := m.Member.DB
	found, err := m.readInventory(ctx, q)
	if err != nil || len(found.objects) == 0 {
		return false, err
	}
	if found.has("lease") {
		if expired, err := m.Ledger.rows(ctx, q, "SELECT 1 FROM {lease} WHERE expires < {now}"); err != nil || len(expired) > 0 {
			return err == nil, err
		}
	}
	unneeded, unused, err := m.unneededOf(ctx, q, found)
	return len(unneeded) > 0 || unused, err
}

// sweep drops the triggers that no lease needs, and then the log if nothing
// is left. Each table is a step of its own, so a busy one holds up no other.
func (m *Manager) sweep(ctx context.Context, patience time.Duration) error {
	var tags []string
	survey := func(q member.Querier) (err error) {
		tags, err = m.sweepLog(ctx, q)
		return err
	}
	if err := m.runStep(ctx, patience, survey); err != nil || len(tags) == 0 {
		return err
	}
	each := make([]Contention, len(tags))
	return m.retry(ctx, patience, func(c *Contention) error {
		var failures []error
		for i, tag := range tags {
			each[i].rest = 0
			failures = append(failures, m.exclusive(ctx, &each[i], func(q member.Querier) error { return m.sweepTag(ctx, q, tag) }))
			c.rest += each[i].rest
		}
		if err := errors.Join(failures...); err != nil {
			return err
		}
		return m.exclusive(ctx, c, survey)
	})
}

// sweepLog returns the tags that have unneeded triggers. If there is neither a trigger nor a lease,
// it removes the log.
func (m *Manager) sweepLog(ctx context.Context, q member.Querier) ([]string, error) {
	unneeded, unused, err := m.unneeded(ctx, q)
	if err != nil {
		return nil, err
	}
	if unused {
		// A log without triggers does no harm until a later sweep.
		if err := m.Installer.Remove(ctx, q); !errors.Is(err, ErrDumping) {
			return nil, err
		}
	}
	var tags []string
	for _, trigger := range unneeded {
		if !slices.Contains(tags, trigger.Tag) {
			tags = append(tags, trigger.Tag)
		}
	}
	return tags, nil
}

func (m *Manager) sweepTag(ctx context.Context, q member.Querier, tag string) error {
	unneeded, _, err := m.unneeded(ctx, q)
	if err != nil {
		return err
	}
	for _, trigger := range unneeded {
		if trigger.Tag != tag {
			continue
		}
		err := m.lock(ctx, q, schema.TableName{Schema: trigger.Schema, Name: trigger.Table}, true)
		if err == nil {
			err = member.ExecAll(ctx, q, trigger.Drop)
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", trigger.Table, err)
		}
	}
	_, err = m.fit(ctx, q, 0)
	return err
}

// unneeded lists the triggers that no lease needs, and reports whether there is a log with neither
// leases nor triggers.
func (m *Manager) unneeded(ctx context.Context, q member.Querier) (unneeded []Trigger, unused bool, err error) {
	found, err := m.currentInventory(ctx, q)
	if err != nil {
		return nil, false, err
	}
	return m.unneededOf(ctx, q, found)
}

func (m *Manager) unneededOf(ctx context.Context, q member.Querier, found inventory) (unneeded []Trigger, unused bool, err error) {
	var leases []leaseRow
	if found.has("lease") {
		if leases, err = m.Ledger.leases(ctx, q); err != nil {
			return nil, false, err
		}
	}
	triggers, err := m.Installer.Triggers(ctx, q)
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
