package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// installation is one call of Install.
type installation struct {
	manager  *Manager
	identity string
	leases   []leaseRow
	// made holds the triggers of earlier attempts, which outlive a failure
	// where DDL is not transactional.
	made map[tableID]leaseRow
	// interim names the temporary holders that keep each table's triggers until all tables have
	// theirs.
	interim []string
}

// install gives each table a step of its own. A step that locked two could
// lose for ever to writers that lock them in the other order.
func (job *installation) install(ctx context.Context, l capture.Lease, tables []*schema.Table) (watches []*capture.Watch, err error) {
	step := func(l capture.Lease, tables []*schema.Table) error {
		return job.manager.runStep(ctx, installPatience, func(q member.Querier) (err error) {
			watches, err = job.run(ctx, q, l, tables)
			return err
		})
	}
	for i := range len(tables) - 1 {
		job.interim = append(job.interim, "installing "+randomName(16))
		if err := step(capture.Lease{Holder: job.interim[i], TTL: l.TTL}, tables[i:i+1]); err != nil {
			return nil, err
		}
	}
	err = step(l, tables)
	return watches, err
}

func (job *installation) run(ctx context.Context, q member.Querier, l capture.Lease, tables []*schema.Table) ([]*capture.Watch, error) {
	if err := job.open(ctx, q); err != nil {
		return nil, err
	}
	watches := make([]*capture.Watch, len(tables))
	held := map[tableID]leaseRow{}
	for i, t := range tables {
		w, row, err := job.watch(ctx, q, t)
		if err == nil {
			err = job.notify(ctx, q, w)
		}
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
		row.notify = job.manager.Member.Notify
		watches[i], held[row.tableID] = w, row
	}
	if _, err := job.manager.fit(ctx, q, 0); err != nil {
		return nil, err
	}
	// Once begun, the leases are written whole even without a transaction.
	finish, cancel := context.WithTimeout(context.WithoutCancel(ctx), installPatience)
	defer cancel()
	return watches, job.manager.Ledger.hold(finish, q, l, held)
}

func (job *installation) open(ctx context.Context, q member.Querier) error {
	found, err := job.manager.currentInventory(ctx, q)
	if err != nil {
		return err
	}
	if job.identity = found.identity; job.identity == "" {
		job.identity = randomName(16)
		if err := job.manager.Installer.Create(ctx, q, job.identity); err != nil {
			return err
		}
	}
	job.leases, err = job.manager.Ledger.leases(ctx, q)
	return err
}

// watch takes the fingerprint before it describes and checks the table, so
// that a change which it does not see here fails the first poll.
func (job *installation) watch(ctx context.Context, q member.Querier, t *schema.Table) (*capture.Watch, leaseRow, error) {
	row := job.known(tableID{t.Schema, t.Name})
	for range 4 {
		w, err := job.manager.Installer.Watch(ctx, q, t, job.identity, row.tag)
		if err != nil {
			return nil, row, err
		}
		if w.Table, err = job.manager.Member.Describe(ctx, q, t.Schema, t.Name); err != nil {
			return nil, row, err
		}
		if err := job.manager.check(ctx, q, w.Table); err != nil {
			return nil, row, err
		}
		next, err := job.ensureTriggers(ctx, q, w.Table, row)
		if err != nil || next == row {
			return w, row, err
		}
		row = next
	}
	return nil, row, errors.New("its definition keeps changing")
}

func (job *installation) known(id tableID) leaseRow {
	if row, ok := job.made[id]; ok {
		return row
	}
	if i := slices.IndexFunc(job.leases, func(l leaseRow) bool { return l.tableID == id }); i >= 0 {
		return job.leases[i]
	}
	return leaseRow{tableID: id}
}

// ensureTriggers returns row itself if its triggers are intact, and otherwise makes new ones. The
// log's identity is part of their digest, so a new log gets new triggers. Making those waits for
// the transactions that wrote while there was no log.
func (job *installation) ensureTriggers(ctx context.Context, q member.Querier, t *schema.Table, row leaseRow) (leaseRow, error) {
	definition, err := job.manager.Installer.Definition(ctx, q, t, "")
	if err != nil {
		return row, err
	}
	prefix := job.tagPrefix(definition)
	current := strings.HasPrefix(row.tag, prefix)
	if !current && row.tag != "" {
		if current, err = job.isFormer(ctx, q, t, row.tag); err != nil {
			return row, err
		}
	}
	if current {
		if state, err := job.triggerState(ctx, q, row); err != nil || state == row.triggers {
			return row, err
		}
	}
	row.tag = prefix + randomName(TagLength-tagDigestLength)
	if definition, err = job.manager.Installer.Definition(ctx, q, t, row.tag); err != nil {
		return row, err
	}
	if err := job.manager.Installer.Attach(ctx, q, t, definition); err != nil {
		return row, err
	}
	if row.triggers, err = job.triggerState(ctx, q, row); err == nil {
		job.made[row.tableID] = row
	}
	return row, err
}

func (job *installation) tagPrefix(definition []string) string {
	return digest.Of(append(definition, job.identity)...)[:tagDigestLength]
}

func (job *installation) isFormer(ctx context.Context, q member.Querier, t *schema.Table, tag string) (bool, error) {
	if mover, ok := job.manager.Installer.(Mover); ok {
		definition, err := mover.Moved(ctx, q, t, tag)
		return definition != nil && strings.HasPrefix(tag, job.tagPrefix(definition)), err
	}
	reviser, ok := job.manager.Installer.(Reviser)
	if !ok {
		return false, nil
	}
	if t = reviser.Former(t); t == nil {
		return false, nil
	}
	definition, err := job.manager.Installer.Definition(ctx, q, t, "")
	return err == nil && strings.HasPrefix(tag, job.tagPrefix(definition)), err
}

func (job *installation) triggerState(ctx context.Context, q member.Querier, row leaseRow) (string, error) {
	triggers, err := job.manager.Installer.Triggers(ctx, q)
	var states []string
	for _, t := range triggers {
		if t.Tag == row.tag && !t.Notifies {
			states = append(states, t.Schema, t.Table, t.State)
		}
	}
	return digest.Of(states...), err
}

func (job *installation) notify(ctx context.Context, q member.Querier, w *capture.Watch) error {
	waker, ok := job.manager.Installer.(Waker)
	if !ok || !job.manager.Member.Notify {
		return nil
	}
	triggers, err := job.manager.Installer.Triggers(ctx, q)
	if err != nil || slices.ContainsFunc(triggers, func(t Trigger) bool { return t.Tag == w.Tag && t.Notifies }) {
		return err
	}
	definition, err := waker.Notifying(ctx, q, w.Table, w.Tag)
	if err != nil {
		return err
	}
	return job.manager.Installer.Attach(ctx, q, w.Table, definition)
}
