package trigger_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
)

func (r *captureRig) manager() *trigger.Manager {
	c := r.c
	if guard, ok := c.(*capture.StallGuard); ok {
		c = guard.Capture
	}
	return c.(interface{ OwnManager() *trigger.Manager }).OwnManager()
}

// later is a process of a release with more formats.
func (r *captureRig) later(steps ...func(context.Context, member.Querier) error) *captureRig {
	p := r.process(member.Spec{})
	p.manager().Migrations = append(slices.Clone(p.manager().Migrations), steps...)
	return p
}

// step is a migration that leaves its number in the table steps, and then fails with err.
func step(n int, err error) func(context.Context, member.Querier) error {
	return func(ctx context.Context, q member.Querier) error {
		return errors.Join(err, member.ExecAll(ctx, q, "CREATE TABLE IF NOT EXISTS steps (n INTEGER)", fmt.Sprintf("INSERT INTO steps VALUES (%d)", n)))
	}
}

func (r *captureRig) expectColumn(query string, want ...string) {
	r.Helper()
	if got := r.column(query); !slices.Equal(got, want) {
		r.Fatalf("%s: got %q, want %q", query, got, want)
	}
}

func TestCaptureMigratesOnce(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		latest := r.manager().Migrations.Latest()
		if strconv.Itoa(latest) != trigger.LogVersion {
			r.Fatalf("the migrations lead to format %d, not %s", latest, trigger.LogVersion)
		}
		r.create("t")
		r.install("a", "t")
		tables := r.tables("t")
		var group errgroup.Group
		for i := range 2 {
			c := r.later(step(1, nil), step(2, nil)).c
			group.Go(func() error {
				watches, err := c.Install(r.Context(), hourLease(fmt.Sprint(i)), tables)
				if err == nil && watches[0].Fingerprint != r.watches[0].Fingerprint {
					return errors.New("the migration replaced the triggers")
				}
				return err
			})
		}
		r.must(group.Wait())
		r.expectColumn("SELECT n FROM steps ORDER BY n", "1", "2")
		r.expectColumn("SELECT version FROM "+r.logTable("state"), fmt.Sprint(latest+2))
	})
}

func TestCaptureSurvivesAFailedMigration(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		tables, version, failure := r.tables("t"), "SELECT version FROM "+r.logTable("state"), errors.New("the step failed")
		latest := r.manager().Migrations.Latest()

		_, err := r.later(step(1, failure)).c.Install(r.Context(), hourLease("b"), tables)
		r.fails(err, "migrating", failure.Error())
		r.expectColumn(version, trigger.LogVersion)
		r.agree("DELETE FROM t WHERE id = 1")

		// Without transactional DDL, the steps that ended are kept and not taken again.
		r.exec("DROP TABLE IF EXISTS steps")
		_, err = r.later(step(1, nil), step(2, failure)).c.Install(r.Context(), hourLease("b"), tables)
		r.fails(err, failure.Error())
		r.expectColumn(version, r.pick(trigger.LogVersion, fmt.Sprint(latest+1), trigger.LogVersion))
		_, err = r.later(step(1, nil), step(2, nil)).c.Install(r.Context(), hourLease("b"), tables)
		r.must(err)
		r.expectColumn("SELECT count(*) FROM steps WHERE n = 1", "1")
		r.expectColumn(version, fmt.Sprint(latest+2))
	})
}

func TestCaptureTakesNoNewerFormatForALostLog(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		r.exec("UPDATE "+r.logTable("state")+" SET version = 99", "UPDATE "+r.logTable("lease")+" SET expires = 0",
			"ALTER TABLE "+r.logTable("log")+" RENAME TO "+r.pick("journal", "_mediator_journal", "_mediator_journal"))
		if r.kind == "postgres" {
			r.exec("DROP FUNCTION _mediator.entries")
		}
		before := r.traces()
		_, _, polled := pollAll(r.Context(), r.c, r.position, r.watches)
		_, installed := r.c.Install(r.Context(), hourLease("b"), r.tables("t"))
		for _, err := range []error{polled, installed, r.c.Expire(r.Context()), r.c.Tend(r.Context(), nil, time.Hour), r.c.Release(r.Context(), "a")} {
			r.fails(err, "version 99", "newer release")
			if errors.Is(err, capture.ErrReset) {
				r.Fatalf("%v is a reset", err)
			}
		}
		r.expectColumn("SELECT holder FROM "+r.logTable("lease"), "a")
		if after := r.traces(); !slices.Equal(before, after) {
			r.Fatalf("%q became %q", before, after)
		}
	})
}
