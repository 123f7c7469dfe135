package write

import (
	"fmt"
	"sync"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestFailedWriteLeavesNothingInATransaction(t *testing.T) {
	t.Parallel()
	forForeignStockrooms(t, func(t *testing.T, s stockroom) {
		const (
			first = "UPDATE item SET qty = qty + (SELECT count(*) FROM pair) + (SELECT max(a) FROM heap) WHERE id IN (SELECT item FROM supply)"
			last  = "INSERT INTO heap SELECT i.qty, s.label FROM item i JOIN supply s ON s.item = i.id"
		)
		failing := "INSERT INTO item (id, qty, name) VALUES (5, 1, DEFAULT), (1, 1, NULL), (4, 500, NULL)" + s.upsertOn("id")
		for _, commits := range []bool{false, true} {
			tx, c := s.Begin(t)
			c.Exec(t, first)
			if s.oracle.Kind == harness.Postgres {
				c.Exec(t, "SAVEPOINT before")
			}
			c.Refuses(t, failing, "check|constraint")
			if s.oracle.Kind == harness.Postgres {
				c.Refuses(t, last, "aborted")
				c.Exec(t, "ROLLBACK TO SAVEPOINT before")
			}
			c.Exec(t, last)
			if commits {
				harness.Check(t, tx.Commit())
				s.oracle.Exec(t, first, last)
			} else {
				harness.Check(t, tx.Rollback())
			}
			s.expectContents(t, s.Client, "the transaction")
		}
	})
}

// together runs rounds of statements from several goroutines.
func together(t *testing.T, c harness.Client, workers, rounds int, statement func(worker, round int) string) {
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for round := range rounds {
				if err := c.Attempt(t.Context(), statement(worker, round)); err != nil {
					t.Errorf("%s\n%v", statement(worker, round), err)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestConcurrentWritesLoseNothing(t *testing.T) {
	t.Parallel()
	const workers, rounds = 4, 8
	forForeignStockrooms(t, func(t *testing.T, s stockroom) {
		together(t, s.Client, workers, rounds, func(_, round int) string {
			return fmt.Sprintf("INSERT INTO item (id, qty, name) VALUES (%d, 1, DEFAULT), (%d, 1, DEFAULT)", 100+round, 101+round) + s.upsertOn("id")
		})
		s.Expect(t, "SELECT count(*), sum(qty) FROM item WHERE id >= 100", fmt.Sprintf("%d|%d", rounds+1, 2*workers*rounds))
		together(t, s.Client, workers, rounds, func(int, int) string { return "UPDATE item SET qty = qty + 1 WHERE id IN (SELECT item FROM supply)" })
		s.Expect(t, "SELECT qty - id FROM item WHERE id <= 2", fmt.Sprint(workers*rounds), fmt.Sprint(workers*rounds))
	})
}

func TestWritesAndQueriesShareSingleConnections(t *testing.T) {
	t.Parallel()
	s := newStockroom(t, harness.Postgres, harness.MySQL, "store.max_conns=1; depot.max_conns=1")
	statements := []string{
		"UPDATE item SET qty = qty + 1 WHERE id IN (SELECT item FROM supply)",
		"UPDATE supply SET amount = amount + 1 WHERE item IN (SELECT id FROM item)",
		"SELECT count(*) FROM item i JOIN supply s ON s.item = i.id",
	}
	together(t, s.Client, len(statements), 15, func(worker, _ int) string { return statements[worker] })
	s.Expect(t, "SELECT i.qty, s.amount FROM item i JOIN supply s ON s.item = i.id WHERE i.id = 1", "16|25")
}

func TestIndexReadsPlannedWrites(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.RarePolls)
		f.Exec(t, fixture.FamilyIndex+harness.AllColumns.Include)
		stale := f.Indexed().Within("1h")
		for _, step := range []struct {
			text  string
			count int64
			want  []string
		}{
			{"INSERT INTO child SELECT id + 30, id, name FROM parent WHERE id = 1", 1, []string{"ann|cy", "bob|di", "ann|ann"}},
			{"INSERT INTO child VALUES (10, 2, DEFAULT) ON CONFLICT (id) DO UPDATE SET pid = excluded.pid", 1, []string{"bob|cy", "bob|di", "ann|ann"}},
			{"UPDATE child SET pid = 2 WHERE id = 10", 1, []string{"bob|cy", "bob|di", "ann|ann"}},
			{"UPDATE child SET pid = 1 WHERE id = 10", 1, []string{"ann|cy", "bob|di", "ann|ann"}},
			{"MERGE INTO child c USING parent p ON p.id = c.pid AND c.id = 10 WHEN MATCHED THEN UPDATE SET pid = 2", 1, []string{"bob|cy", "bob|di", "ann|ann"}},
			{"WITH u AS (UPDATE child SET pid = 1 WHERE id = 10 RETURNING pid) SELECT 1 FROM u JOIN parent p ON p.id = u.pid", 1, []string{"ann|cy", "bob|di", "ann|ann"}},
			{"DELETE FROM child c USING parent p WHERE p.id = c.pid AND p.name = 'ann'", 2, []string{"bob|di"}},
		} {
			if n, err := f.Exec(t, step.text).RowsAffected(); n != step.count || err != nil {
				t.Errorf("%s\n%d rows (%v), want %d", step.text, n, err, step.count)
			}
			stale.Expect(t, fixture.FamilyNames, step.want...)
		}
	})
}
