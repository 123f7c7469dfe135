package member

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/schema"
)

const (
	// installPatience bounds the retries of a step that meets a lock.
	installPatience = 30 * time.Second
	// tidyPatience bounds those of a removal that a later Tend can finish.
	tidyPatience = 5 * time.Second
	// maxHolder is the longest holder's name that every kind of member stores.
	maxHolder = 200
)

// Installer is the part of capture's upkeep that differs between kinds of
// member. Methods with a Querier run inside Exclusive, except Check.
type Installer interface {
	// Exclusive runs step under the member's capture lock, on one connection
	// that waits for the application's locks no longer than c allows.
	Exclusive(ctx context.Context, c *Contention, step func(Querier) error) error
	// Busy reports whether an error came from meeting a lock.
	Busy(err error) bool
	// Advise adds the way out to an error about privileges or settings.
	Advise(err error) error
	// Refusal says why a table cannot be captured, or is empty.
	Refusal(ctx context.Context, q Querier, t *schema.Table) (string, error)
	// Examine checks the account and the server's settings, outside Exclusive.
	Examine(ctx context.Context, q Querier) ([]Finding, error)

	// Objects names the ledger's tables that exist, without their prefix.
	Objects(ctx context.Context, q Querier) ([]string, error)
	// Sound reports whether a complete set of tables can still be used.
	Sound(ctx context.Context, q Querier) (bool, error)
	// Create makes an empty log under a new identity, keeping any leases.
	Create(ctx context.Context, q Querier, identity string) error
	// Remove drops all that Create makes.
	Remove(ctx context.Context, q Querier) error

	// Definition is the SQL that creates a table's triggers.
	Definition(ctx context.Context, q Querier, t *schema.Table, tag string) ([]string, error)
	// Attach runs a Definition.
	Attach(ctx context.Context, q Querier, t *schema.Table, definition []string) error
	// Triggers lists capture's triggers, in a stable order.
	Triggers(ctx context.Context, q Querier) ([]Trigger, error)
	// Watch takes the fingerprint of a table, of which only the name is used.
	Watch(ctx context.Context, q Querier, t *schema.Table, identity, tag string) (*Watch, error)

	// Head returns a text that stands for the present end of the log.
	Head(ctx context.Context, q Querier) (string, error)
	// Prune deletes at most so many rows of the log up to an earlier Head, and
	// reports whether more may be left.
	Prune(ctx context.Context, q Querier, head string, rows int) (more bool, err error)
}

// Fitter is an Installer with objects or grants that depend on which tables have triggers.
type Fitter interface {
	// Fit brings them up to date, deleting at most so many rows of the log to that
	// end, which may be none. It reports whether it needs another call.
	Fit(ctx context.Context, q Querier, rows int) (more bool, err error)
}

// Waker is an Installer whose member can wake followers.
type Waker interface {
	// Notifying is the SQL that creates a Trigger that Notifies.
	Notifying(ctx context.Context, q Querier, t *schema.Table, tag string) ([]string, error)
}

// Locker is an Installer whose member can lock a table ahead of its DDL.
type Locker interface {
	// Lock takes the lock that creating a trigger needs, or dropping one.
	Lock(ctx context.Context, q Querier, t schema.TableName, drop bool) error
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

// Keeper implements all of Capture but its polls and fences.
type Keeper struct {
	Member    *Member
	Installer Installer
	Ledger    Ledger
	// Migrations has a step for each format after the first.
	Migrations Migrations
	// Reading paces the pieces of backlogs, and the others those of Tend.
	Reading, pruning, fitting Pace
}

// Undisturbed implements Capture, for members whose writers do not stand in each other's way.
func (*Keeper) Undisturbed(context.Context, time.Duration) bool { return true }

// Check implements Capture.
func (k *Keeper) Check(ctx context.Context, t *schema.Table) error {
	return k.explain(k.check(ctx, k.Member.DB, t))
}

func (k *Keeper) check(ctx context.Context, q Querier, t *schema.Table) error {
	why := "it is a view; name the tables beneath it"
	if !t.View {
		var err error
		if why, err = k.Installer.Refusal(ctx, q, t); err != nil || why == "" {
			return err
		}
	}
	return fmt.Errorf("cannot capture the changes of %s: %s", t.Name, why)
}

// Install implements Capture.
func (k *Keeper) Install(ctx context.Context, l Lease, tables []*schema.Table) ([]*Watch, error) {
	if l.Holder == "" || len(l.Holder) > maxHolder || l.TTL <= 0 {
		return nil, k.explain(fmt.Errorf("a lease needs a holder of 1 to %d bytes and a positive duration", maxHolder))
	}
	if len(tables) == 0 {
		return nil, k.Release(ctx, l.Holder)
	}
	for _, t := range tables {
		if err := k.Check(ctx, t); err != nil {
			return nil, err
		}
	}
	job := installation{Keeper: k, made: map[tableID]leaseRow{}}
	watches, err := job.install(ctx, l, tables)
	// The sweep undoes a failed attempt where DDL is not transactional, and
	// drops what a successful one replaced. What it cannot drop now has no
	// lease, so the next Tend of any process drops it.
	if began := job.identity != ""; began {
		tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*tidyPatience)
		defer cancel()
		_ = k.endLeases(tidy, tidyPatience, job.interim...)
		_ = k.sweep(tidy, tidyPatience)
	}
	if err != nil {
		return nil, k.explain(fmt.Errorf("install change capture: %w", err))
	}
	return watches, nil
}

var errLeftOver = errors.New("its leases have ended, and the next process to connect removes the rest")

// Release implements Capture.
func (k *Keeper) Release(ctx context.Context, holders ...string) error {
	err := k.endLeases(ctx, installPatience, holders...)
	if err == nil {
		if err = k.sweep(ctx, installPatience); err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%w: %w", errLeftOver, err)
		}
	}
	// What a replica holds is its primary's to remove.
	if err != nil && !errors.Is(err, ErrReplica) {
		return k.explain(fmt.Errorf("remove change capture: %w", err))
	}
	return nil
}

func (k *Keeper) endLeases(ctx context.Context, patience time.Duration, holders ...string) error {
	if len(holders) == 0 {
		return nil
	}
	return k.withLeases(ctx, patience, func(q Querier, _ surveyed) error { return k.Ledger.release(ctx, q, holders...) })
}

// withLeases runs a step if the member has a table of leases.
func (k *Keeper) withLeases(ctx context.Context, patience time.Duration, step func(Querier, surveyed) error) error {
	return k.persist(ctx, patience, func(q Querier) error {
		found, err := k.survey(ctx, q)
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
func (k *Keeper) survey(ctx context.Context, q Querier) (surveyed, error) {
	found, err := k.look(ctx, q)
	if err == nil && found.older {
		err = fmt.Errorf("its change log: %w", errOlderFormat)
	}
	return found, err
}

// look is survey for those who only read the ledger, which all formats so far share.
func (k *Keeper) look(ctx context.Context, q Querier) (found surveyed, err error) {
	if found.objects, err = k.Installer.Objects(ctx, q); err != nil || !found.has("state") {
		return found, err
	}
	state, err := k.Ledger.rows(ctx, q, "SELECT version, installation FROM {state}")
	if err != nil || len(state) == 0 {
		return found, err
	}
	err = checkVersion(state[0][0], k.Migrations.Latest())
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
	sound, err := k.Installer.Sound(ctx, q)
	if sound {
		found.identity = state[0][1]
	}
	return found, err
}

// persist runs a step exclusively, again and again while it meets locks.
func (k *Keeper) persist(ctx context.Context, patience time.Duration, step func(Querier) error) error {
	return k.retry(ctx, patience, func(c *Contention) error { return k.exclusive(ctx, c, step) })
}

func (k *Keeper) retry(ctx context.Context, patience time.Duration, attempt func(*Contention) error) error {
	var c Contention
	err := c.Retry(ctx, patience, k.Installer.Busy, func() error {
		err := attempt(&c)
		if hook := k.Member.Hooks.Get().MetLock; hook != nil && k.Installer.Busy(err) {
			hook(k.Member.Name, err)
		}
		return err
	})
	if k.Installer.Busy(err) {
		return fmt.Errorf("another transaction holds a lock; try again once it has ended: %w", err)
	}
	return err
}

func (k *Keeper) lock(ctx context.Context, q Querier, t schema.TableName, drop bool) error {
	if locker, ok := k.Installer.(Locker); ok {
		return locker.Lock(ctx, q, t, drop)
	}
	return nil
}

func (k *Keeper) explain(err error) error {
	if err == nil {
		return nil
	}
	return k.Member.Wrap(k.Installer.Advise(err))
}

// randomName returns n random characters that are safe in any SQL name.
func randomName(n int) string { return strings.ToLower(rand.Text()[:n]) }
