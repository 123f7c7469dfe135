package trigger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Installer is the part of capture's upkeep that differs between kinds of
// member. Methods with a Querier run inside Exclusive, except Check.
type Installer interface {
	// Exclusive runs step under the member's capture lock, on one connection
	// that waits for the application's locks no longer than c allows.
	Exclusive(ctx context.Context, c *Contention, step func(member.Querier) error) error
	// Busy reports whether an error came from meeting a lock.
	Busy(err error) bool
	// Advise adds the way out to an error about privileges or settings.
	Advise(err error) error
	// Refusal says why a table cannot be captured, or is empty.
	Refusal(ctx context.Context, q member.Querier, t *schema.Table) (string, error)
	// Examine checks the account and the server's settings, outside Exclusive.
	Examine(ctx context.Context, q member.Querier) ([]member.Finding, error)

	// Objects names the ledger's tables that exist, without their prefix.
	Objects(ctx context.Context, q member.Querier) ([]string, error)
	// Sound reports whether a complete set of tables can still be used.
	Sound(ctx context.Context, q member.Querier) (bool, error)
	// Create makes an empty log under a new identity, keeping any leases.
	Create(ctx context.Context, q member.Querier, identity string) error
	// Remove drops all that Create makes.
	Remove(ctx context.Context, q member.Querier) error

	// Definition is the SQL that creates a table's triggers.
	Definition(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error)
	// Attach runs a Definition.
	Attach(ctx context.Context, q member.Querier, t *schema.Table, definition []string) error
	// Triggers lists capture's triggers, in a stable order.
	Triggers(ctx context.Context, q member.Querier) ([]Trigger, error)
	// Watch takes the fingerprint of a table, of which only the name is used.
	Watch(ctx context.Context, q member.Querier, t *schema.Table, identity, tag string) (*capture.Watch, error)

	// Head returns a text that stands for the present end of the log.
	Head(ctx context.Context, q member.Querier) (string, error)
	// Prune deletes at most so many rows of the log up to an earlier Head, and
	// reports whether more may be left.
	Prune(ctx context.Context, q member.Querier, head string, rows int) (more bool, err error)
}

// Fitter is an Installer with objects or grants that depend on which tables have triggers.
type Fitter interface {
	// Fit brings them up to date, deleting at most so many rows of the log to that
	// end, which may be none. It reports whether it needs another call.
	Fit(ctx context.Context, q member.Querier, rows int) (more bool, err error)
}

// Waker is an Installer whose member can wake followers.
type Waker interface {
	// Notifying is the SQL that creates a Trigger that Notifies.
	Notifying(ctx context.Context, q member.Querier, t *schema.Table, tag string) ([]string, error)
}

// Locker is an Installer whose member can lock a table ahead of its DDL.
type Locker interface {
	// Lock takes the lock that creating a trigger needs, or dropping one.
	Lock(ctx context.Context, q member.Querier, t schema.TableName, drop bool) error
}

// Trigger is one of capture's triggers, as the catalog shows it.
type Trigger struct {
	Tag, Schema, Table string
	// State changes whenever the trigger may have missed a write.
	State string
	// Drop is the statement that removes it.
	Drop string
	// Notifies marks a trigger that only wakes followers.
	Notifies bool
	// Ancestral marks one that logs the cascades from its table to the captured one.
	Ancestral bool
}

// Manager implements all of Capture but its polls and fences.
type Manager struct {
	Member    *member.Member
	Installer Installer
	Ledger    Ledger
	// Migrations has a step for each format after the first.
	Migrations Migrations
	// Reading paces the pieces of backlogs, and the others those of Tend.
	Reading, pruning, fitting Pace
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
	job := installation{Manager: m, made: map[tableID]leaseRow{}}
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
	// What a replica holds is its primary's to remove.
	if err != nil && !errors.Is(err, member.ErrReplica) {
		return m.explain(fmt.Errorf("remove change capture: %w", err))
	}
	return nil
}

func (m *Manager) endLeases(ctx context.Context, patience time.Duration, holders ...string) error {
	if len(holders) == 0 {
		return nil
	}
	return m.withLeases(ctx, patience, func(q member.Querier, _ surveyed) error { return m.Ledger.release(ctx, q, holders...) })
}

// withLeases runs a step if the member has a table of leases.
func (m *Manager) withLeases(ctx context.Context, patience time.Duration, step func(member.Querier, surveyed) error) error {
	return m.persist(ctx, patience, func(q member.Querier) error {
		found, err := m.survey(ctx, q)
		if err != nil || !found.has("lease") {
			return err
		}
		return step(q, found)
	})
}

// surveyed is what a member holds. Its identity is empty unless the log is
// fit for use.
type surveyed struct {
	objects  []string
	identity string
	older    bool
}

func (s surveyed) has(object string) bool { return slices.Contains(s.objects, object) }

// survey fails on another format, so that no step touches one.
func (m *Manager) survey(ctx context.Context, q member.Querier) (surveyed, error) {
	found, err := m.look(ctx, q)
	if err == nil && found.older {
		err = fmt.Errorf("its change log: %w", errOlderFormat)
	}
	return found, err
}

// look is survey for those who only read the ledger, which all formats so far share.
func (m *Manager) look(ctx context.Context, q member.Querier) (found surveyed, err error) {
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
	sound, err := m.Installer.Sound(ctx, q)
	if sound {
		found.identity = state[0][1]
	}
	return found, err
}

// persist runs a step exclusively, again and again while it meets locks.
func (m *Manager) persist(ctx context.Context, patience time.Duration, step func(member.Querier) error) error {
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

// randomName returns n random characters that are safe in any SQL name.
func randomName(n int) string { return strings.ToLower(rand.Text()[:n]) }

const (
	// installPatience bounds the retries of a step that meets a lock.
	installPatience = 30 * time.Second
	// tidyPatience bounds those of a removal that a later Tend can finish.
	tidyPatience = 5 * time.Second
)
