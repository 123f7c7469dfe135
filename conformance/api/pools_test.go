package api

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const singleConnections = "home.max_conns=1; away.max_conns=1"

// inTransaction runs statements in one transaction. Any goroutine may call it.
func inTransaction(ctx context.Context, m harness.Mediator, statements ...string) error {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	tx, err := m.DB.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	for _, statement := range statements {
		if err := (harness.Client{On: tx}).Attempt(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func TestSingleConnectionsServeEveryKindOfStatementAtOnce(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		const rounds = 12
		f := fixture.NewFamily(t, k, singleConnections+"; mediator.poll=10ms")
		f.Exec(t, fixture.FamilyIndex)
		ctx := t.Context()
		reads := func(c harness.Client, query string, want ...string) func(int) error {
			return func(int) error {
				a, err := c.Try(ctx, query)
				if diff := harness.DiffRows(a.Rows, want, false); err == nil && diff != "" {
					return fmt.Errorf("%s: %s", query, diff)
				}
				return err
			}
		}
		seldom := func(statements ...string) func(int) error {
			return func(round int) (err error) {
				for i := 0; round%4 == 0 && i < len(statements) && err == nil; i++ {
					err = f.Attempt(ctx, statements[i])
				}
				return err
			}
		}
		// Transactions that reach members in opposite orders may lose to each other.
		transacts := func(statements ...string) func(int) error {
			return func(int) error {
				if err := inTransaction(ctx, f.Mediator, statements...); err != nil && !strings.Contains(err.Error(), "deadlock: reach members in one order") {
					return err
				}
				return nil
			}
		}
		const first = " WHERE c.id <= 20"
		var workers sync.WaitGroup
		for i, work := range []func(int) error{
			reads(f.Live(), fixture.FamilyNames+first, "ann|cy", "bob|di"),
			reads(f.Live(), "SELECT c.name, p.name FROM away.child c LEFT JOIN home.parent p ON p.id = c.pid"+first, "cy|ann", "di|bob"),
			reads(f.Live(), "SELECT d.id FROM "+fixture.FamilyJoin+" JOIN away.child d ON d.id = p.id * 10 JOIN home.parent q ON q.id = d.pid"+first, "10", "20"),
			reads(f.Live(), "SELECT (SELECT min(c.id) FROM away.child c WHERE c.pid = p.id) FROM home.parent p WHERE p.id IN (SELECT pid FROM away.child)", "10", "20"),
			reads(f.Client, fixture.ChildRows+" c"+first, "10", "20"),
			reads(f.Client, fixture.FamilyNames+first, "ann|cy", "bob|di"),
			reads(f.Indexed(), fixture.FamilyNames+first, "ann|cy", "bob|di"),
			reads(f.Client, fixture.FamilyNames+first+harness.Using("max_age = '1ms'"), "ann|cy", "bob|di"),
			func(round int) error {
				return f.Attempt(ctx, fmt.Sprintf("INSERT INTO away.child SELECT %d, id, NULL FROM home.parent WHERE id = 1", 100+round))
			},
			seldom("CREATE JOIN INDEX other ON "+fixture.FamilyJoin+" WHERE p.id > 5", "REFRESH JOIN INDEX other", "DROP JOIN INDEX other"),
			seldom("CREATE SNAPSHOT OF away"+harness.WithHistory, "CREATE SNAPSHOT OF home"),
			transacts("UPDATE home.parent SET name = name", fixture.FamilyNames),
			transacts("UPDATE away.child SET pid = pid", fixture.FamilyNames),
		} {
			workers.Go(func() {
				for round := range rounds {
					if err := work(round); err != nil {
						t.Errorf("worker %d, round %d: %v", i, round, err)
						return
					}
				}
			})
		}
		workers.Wait()
		f.Indexed().Expect(t, "SELECT count(*) FROM "+fixture.FamilyJoin, fmt.Sprint(2+rounds))
	})
}

func TestListenerNeedsNoneOfThePoolsConnections(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, singleConnections)
		f.Exec(t, fixture.FamilyIndex)
		f.Indexed().Expect(t, fixture.ChildIDs, "10", "20")
		_, inside := f.Begin(t)
		inside.Exec(t, "UPDATE away.child SET pid = pid WHERE id = 10")
		f.Away.Exec(t, "DELETE FROM child WHERE id = 20")
		f.Await(t, "SELECT tuples FROM mediator.indexes", "1")
	})
}

func TestTransactionsInOppositeOrdersLoseOnlyOne(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, singleConnections)
	writes := []string{"UPDATE home.parent SET name = name", "UPDATE away.child SET pid = pid"}
	reads := []string{fixture.ChildRows + " FOR UPDATE", "SELECT id FROM home.parent FOR UPDATE"}
	f.Expect(t, fixture.ChildIDs, "10", "20")
	var holding sync.WaitGroup
	holding.Add(len(writes))
	results := make(chan error, len(writes))
	for i, write := range writes {
		tx, inside := f.Begin(t)
		inside.Exec(t, write)
		go func() {
			holding.Wait()
			err := inside.Attempt(t.Context(), reads[i])
			tx.Rollback()
			results <- err
		}()
		holding.Done()
	}
	lost, won := outcomeOf(t, "the first", results), outcomeOf(t, "the second", results)
	if lost == nil {
		lost, won = won, lost
	}
	harness.Check(t, won)
	harness.ExpectError(t, "the loser", lost, "max_conns", "deadlock")
	harness.ExpectState(t, lost, "40P01")
}

func TestWaitForOnesOwnConnectionEnds(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, singleConnections)
	f.Exec(t, fixture.FamilyIndex)
	tx, inside := f.Begin(t)
	inside.Exec(t, "UPDATE home.parent SET name = name")
	var waiting sync.WaitGroup
	for _, statement := range []string{
		"SELECT id FROM home.parent", fixture.FamilyNames, fixture.FamilyNames + harness.Using("plan = index"), "CREATE SNAPSHOT OF home", "CREATE JOIN INDEX other ON " + fixture.FamilyJoin,
	} {
		waiting.Go(func() { f.Refuses(t, statement, "member home", "max_conns", "close those first") })
	}
	waiting.Wait()
	harness.Check(t, tx.Commit())
	f.ExpectChildren(t, "10", "20")
}
