package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Manager implements all of capture.Capture but Poll, Read, Fence and BlocksDDL.
type Manager struct {
	Member    *member.Member
	Installer Installer
	Ledger    Ledger
	// Migrations has a step for each format after the first.
	Migrations Migrations
	// ReadPace sizes the pieces of backlogs. The other two size the pieces of Tend's work.
	ReadPace, prunePace, fitPace Pace
}

// Undisturbed implements capture.Capture, for members whose writers do not stand in each other's way.
func (*Manager) Undisturbed(context.Context, time.Duration) bool { return true }

// Check implements capture.Capture.
func (m *Manager) Check(ctx context.Context, t *schema.Table) error {
	return m.explain(m.check(ctx, m.Member.DB, t))
}

func (m *Manager) check(ctx context.Context, q member.Querier, t *schema.Table) error {
	why := "it is a view; name the tables beneath it"
	if !t.View {
		var err error
		if why, err = m.Installer.Refusal(ctx, q, t); err != nil || why == "" {
			return err
		}
	}
	return fmt.Errorf("cannot capture the changes of %s: %s", t.Name, why)
}

// Install implements capture.Capture.
func (m *Manager) Install(ctx context.Context, l capture.Lease, tables []*schema.Table) ([]*capture.Watch, error) {
	if l.Holder == "" || len(l.Holder) > capture.MaxHolder || l.TTL <= 0 {
		return nil, m.explain(fmt.Errorf("a lease needs a holder of 1 to %d bytes and a positive duration", capture.MaxHolder))
	}
	if len(tables) == 0 {
		return nil, m.Release(ctx, l.Holder)
	}
	for _, t := range tables {
		if err := m.Check(ctx, t); err != nil {
			return nil, err
		}
	}
	job := installation{manager: m, made: map[tableID]leaseRow{}}
	watches, err := job.install(ctx, l, tables)
	// The sweep undoes a failed attempt where DDL is not transactional, and
	// drops what a successful one replaced. What it cannot drop now has no
	// lease, so the next Tend of any process drops it.
	if began := job.identity != ""; began {
		tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*tidyPatience)
		defer cancel()
		_ = m.endLeases(tidy, tidyPatience, job.interim...)
		_ = m.sweep(tidy, tidyPatience)
	}
	if err != nil {
		return nil, m.explain(fmt.Errorf("install change capture: %w", err))
	}
	return watches, nil
}

// Release implements capture.Capture.
func (m *Manager) Release(ctx context.Context, holders ...string) error {
	err := m.endLeases(ctx, installPatience, holders...)
	if err == nil {
		if err = m.sweep(ctx, installPatience); err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%w: %w", capture.ErrLeftOver, err)
		}
	}
	// A replica's capture must be removed on its primary.
	if err != nil && !errors.Is(err, member.ErrReplica) {
		return m.explain(fmt.Errorf("remove change capture: %w", err))
	}
	return nil
}

func (m *Manager) endLeases(ctx context.Context, patience time.Duration, holders ...string) error {
	if len(holders) == 0 {
		return nil
	}
	return m.withLeases(ctx, patience, func(q member.Querier, _ inventory) error { return m.Ledger.release(ctx, q, holders...) })
}

// withLeases runs a step if the member has a table of leases.
func (m *Manager) withLeases(ctx context.Context, patience time.Duration, step func(member.Querier, inventory) error) error {
	return m.runStep(ctx, patience, func(q member.Querier) error {
		found, err := m.currentInventory(ctx, q)
		if err != nil || !found.has("lease") {
			return err
		}
		return step(q, found)
	})
}

// inventory is what capture has in a member. Its identity is empty unless the log is fit for use.
type inventory struct {
	objects  []string
	identity string
	older    bool
}

func (s inventory) has(object string) bool { return slices.Contains(s.objects, object) }

// currentInventory is like readInventory, but fails on an older format, so that no step touches
// one.
func (m *Manager) currentInventory(ctx context.Context, q member.Querier) (inventory, error) {
	found, err := m.readInventory(ctx, q)
	if err == nil && found.older {
		err = fmt.Errorf("its change log: %w", errOlderFormat)
	}
	return found, err
}

// readInventory accepts older formats, for callers that only read the ledger, which all formats so
// far share.
func (m *Manager) readInventory(ctx context.Context, q member.Querier) (found inventory, err error) {
	if found.objects, err = m.Installer.Objects(ctx, q); err != nil || !found.has("state") {
		return found, err
	}
	state, err := m.Ledger.rows(ctx, q, "SELECT version, installation FROM {state}")
	if err != nil || len(state) == 0 {
		return found, err
	}
	err = checkVersion(state[0][0], m.Migrations.Latest())
	if found.older = errors.Is(err, errOlderFormat); err != nil && !found.older {
		return found, err
	}
	if !found.has("log") || !found.has("lease") || !found.has("mark") {
		return found, nil
	}
	if found.older {
		found.identity = state[0][1]
		return found, nil
	}
	sound, err := m.Installer.Usable(ctx, q)
	if sound {
		found.identity = state[0][1]
	}
	return found, err
}

// runStep runs a step exclusively, and repeats it while it meets locks.
func (m *Manager) runStep(ctx context.Context, patience time.Duration, step func(member.Querier) error) error {
	return m.retry(ctx, patience, func(c *Contention) error { return m.exclusive(ctx, c, step) })
}

func (m *Manager) retry(ctx context.Context, patience time.Duration, attempt func(*Contention) error) error {
	var c Contention
	err := c.Retry(ctx, patience, m.Installer.Busy, func() error {
		err := attempt(&c)
		if hook := m.Member.Hooks.Get().MetLock; hook != nil && m.Installer.Busy(err) {
			hook(m.Member.Name, err)
		}
		return err
	})
	if m.Installer.Busy(err) {
		return fmt.Errorf("another transaction holds a lock; try again once it has ended: %w", err)
	}
	return err
}

func (m *Manager) lock(ctx context.Context, q member.Querier, t schema.TableName, drop bool) error {
	if locker, ok := m.Installer.(Locker); ok {
		return locker.Lock(ctx, q, t, drop)
	}
	return nil
}

func (m *Manager) explain(err error) error {
	if err == nil {
		return nil
	}
	return m.Member.Wrap(m.Installer.Advise(err))
}

const (
	// installPatience bounds the retries of a step that meets a lock.
	installPatience = 30 * time.Second
	// tidyPatience bounds the retries of a removal that a later Tend can finish.
	tidyPatience = 5 * time.Second
)
