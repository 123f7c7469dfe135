package bench

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// BenchmarkCapture compares a single-row writer on a table that an index follows
// with one on its twin. Each statement commits by itself.
func BenchmarkCapture(b *testing.B) {
	for _, durable := range []bool{true, false} {
		name := "unsynced"
		if durable {
			name = "durable"
		}
		once(b, name, func(b *testing.B) {
			all := &results{}
			for _, k := range harness.AllKinds {
				raceWriters(b, k, durable, all)
			}
			all.print(b.Name()+": statements a second (share of the first row's)", func(one, first *runner) string {
				rate := func(r *runner) float64 { return float64(len(r.times)) / r.spent.Seconds() }
				return fmt.Sprintf("%s (%.2f)", figure(rate(one)), rate(one)/rate(first))
			})
		})
	}
}

// syncCommits gives m's server its default durability until the benchmark ends.
func syncCommits(b *testing.B, m harness.Member) {
	switch m.Kind {
	case harness.Postgres:
		m.Exec(b, "ALTER SYSTEM SET fsync = on", "SELECT pg_reload_conf()")
		b.Cleanup(func() { m.Exec(b, "ALTER SYSTEM RESET fsync", "SELECT pg_reload_conf()") })
	case harness.MySQL:
		m.Exec(b, "SET GLOBAL innodb_flush_log_at_trx_commit = 1")
		b.Cleanup(func() { m.Exec(b, "SET GLOBAL innodb_flush_log_at_trx_commit = 0") })
	default:
		m.DB.SetMaxOpenConns(1)
		m.Exec(b, "PRAGMA synchronous = FULL")
	}
}

func raceWriters(b *testing.B, k *harness.Kind, durable bool, all *results) {
	const rows = 10_000
	away, home := harness.NewMember(b, "away", k), harness.NewMember(b, "home", harness.SQLite, "CREATE TABLE parent (id integer PRIMARY KEY)")
	home.Fill(b, "parent", 100, "n")
	tables := []string{"plain", "captured"}
	for _, table := range tables {
		away.Exec(b, "CREATE TABLE "+table+" (id integer PRIMARY KEY, pid integer, amount numeric(10,2), status varchar(16), at "+k.Timestamp+")",
			"CREATE INDEX "+table+"_pid ON "+table+" (pid)")
		away.Fill(b, table, rows, "n, n % 100, 1.50, 'new', '2024-01-01 12:00:00'")
	}
	m := harness.Open(b, "", home, away)
	m.Exec(b, "CREATE JOIN INDEX family ON home.parent p JOIN away.captured c ON c.pid = p.id")
	if durable {
		syncCommits(b, away)
	}
	placeholder := "?"
	if k == harness.Postgres {
		placeholder = "$1"
	}
	for _, verb := range []string{"insert", "update"} {
		var runners []*runner
		for _, table := range tables {
			text, id := "INSERT INTO "+table+" VALUES ("+placeholder+", 7, 1.50, 'new', '2024-01-01 12:00:00')", func(n int) int { return rows + n }
			if verb == "update" {
				text, id = "UPDATE "+table+" SET amount = amount + 1 WHERE id = "+placeholder, func(n int) int { return 1 + n%rows }
			}
			stmt, err := away.DB.Prepare(text)
			harness.Check(b, err)
			n := 0
			next := func([]any) any { n++; return id(n) }
			runners = append(runners, &runner{name: table, cases: []questionCase{{want: []string{"1"}}}, answer: writing(stmt, next)})
		}
		race(b, 1, runners)
		all.add(k.Name+" "+verb, runners)
	}
	m.Exec(b, "DROP JOIN INDEX family")
}

// writing returns an answerer that runs a statement of one argument, and gives the count
// of rows changed.
func writing(stmt *sql.Stmt, argument func([]any) any) answerer {
	return func(args []any) ([]harness.Row, error) {
		result, err := stmt.Exec(argument(args))
		if err != nil {
			return nil, err
		}
		changed, err := result.RowsAffected()
		return []harness.Row{{changed}}, err
	}
}
