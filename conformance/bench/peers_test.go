package bench

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/conformance/internal/trinotest"
)

func missing(peer, remedy string) []contender {
	fmt.Printf("\n%s is left out: %s.\n", peer, remedy)
	return nil
}

// inlining sends each case as a text of its own.
func inlining(db *sql.DB, query string) answerer {
	return func(args []any) ([]harness.Row, error) {
		_, rows, err := harness.ReadRows(db.QueryContext(context.Background(), inlined(query, args)))
		return rows, err
	}
}

// faster tries a query on each pool. With nested loops allowed the hub may
// take minutes, so it gets the better of two settings.
func faster(b *testing.B, pools []*sql.DB, query string) (best *sql.DB) {
	least := harness.Patience
	for _, db := range slices.Repeat(pools, 2) {
		ctx, cancel := context.WithTimeout(b.Context(), least)
		start := time.Now()
		if _, _, err := harness.ReadRows(db.QueryContext(ctx, query)); err == nil {
			best, least = db, time.Since(start)
		} else if ctx.Err() == nil || best == nil {
			b.Error(err)
		}
		cancel()
	}
	if best == nil {
		b.FailNow()
	}
	return best
}

// fdwHub is a PostgreSQL over the three members, asked as the others are and by
// SQL that is rewritten to look keys up in batches.
func fdwHub(b *testing.B, s fixture.Shop) []contender {
	hub := harness.NewMember(b, "hub", harness.Postgres)
	if len(hub.Direct().Query(b, "SELECT 1 FROM pg_available_extensions WHERE name = 'mysql_fdw'").Rows) == 0 {
		return missing("The FDW hub", "install mysql_fdw")
	}
	hub.Exec(b, "CREATE EXTENSION postgres_fdw", "CREATE EXTENSION mysql_fdw")
	for _, m := range []harness.Member{s.CRM, s.Catalog, s.Sales} {
		u, q := m.ParsedURL(b), pq.QuoteLiteral
		password, _ := u.User.Password()
		wrapper, database, user, schema := "postgres_fdw", ", dbname "+q(m.Name), "user", "public"
		if m.Kind == harness.MySQL {
			wrapper, database, user, schema = "mysql_fdw", "", "username", m.Name
		}
		hub.Exec(b, fmt.Sprintf("CREATE SERVER %s FOREIGN DATA WRAPPER %s OPTIONS (host %s, port %s, use_remote_estimate 'true', fetch_size '10000'%s)",
			m.Alias, wrapper, q(u.Hostname()), q(u.Port()), database))
		if _, err := hub.DB.Exec(fmt.Sprintf("CREATE USER MAPPING FOR CURRENT_USER SERVER %s OPTIONS (%s %s, password %s)",
			m.Alias, user, q(u.User.Username()), q(password))); err != nil {
			b.Fatal(err) // Exec would show the statement.
		}
		hub.Exec(b, "CREATE SCHEMA "+m.Alias, fmt.Sprintf("IMPORT FOREIGN SCHEMA %s FROM SERVER %s INTO %[2]s", schema, m.Alias))
	}
	// For a merge join mysql_fdw asks for an order that no index of MySQL gives.
	hub.Exec(b, "ANALYZE crm.customers, catalog.products, catalog.coupons",
		"ALTER DATABASE "+hub.Name+" SET enable_mergejoin = off", "ALTER DATABASE "+hub.Name+" SET work_mem = '64MB'")
	hashing := hub
	hashing.URL += "&enable_nestloop=off"
	pools, rewritten := []*sql.DB{poolOf(b, hashing), poolOf(b, hub)}, map[string]string{}
	for _, q := range harness.ReadStatements(b, "shop/hub.sql") {
		rewritten[q.Name] = q.Text
	}
	return []contender{
		{"FDW hub", func(q question) answerer {
			return inlining(faster(b, pools, inlined(q.query, q.cases[0].args)), q.query)
		}},
		{"FDW rewritten", func(q question) answerer {
			if rewritten[q.name] == "" {
				return nil
			}
			return inlining(faster(b, pools, inlined(rewritten[q.name], q.cases[0].args)), rewritten[q.name])
		}},
	}
}

// duckDB is its command-line program, with a copy of the tables in memory.
func duckDB(b *testing.B, s fixture.Shop) []contender {
	if _, err := exec.LookPath("duckdb"); err != nil {
		return missing("DuckDB", "put duckdb on the PATH")
	}
	cmd := exec.Command("duckdb", "-batch", "-bail", "-list", "-noheader", "-nullvalue", "NULL")
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	cmd.Dir, cmd.Stderr = b.TempDir(), os.Stderr
	harness.Check(b, errors.Join(errIn, errOut, cmd.Start()))
	b.Cleanup(func() { harness.Check(b, errors.Join(in.Close(), cmd.Wait())) })
	lines := bufio.NewScanner(out)
	run := func(statements string) (rows []harness.Row, err error) {
		if _, err := io.WriteString(in, statements+";\n.print end\n"); err != nil {
			return nil, err
		}
		for lines.Scan() {
			if lines.Text() == "end" {
				return rows, nil
			}
			rows = append(rows, harness.Row{lines.Text()})
		}
		return nil, io.ErrUnexpectedEOF
	}
	for table, columns := range map[string]string{
		"crm.customers":    "id integer PRIMARY KEY, email text UNIQUE, name text, country text, segment text, signed_up_at timestamp",
		"catalog.products": "id integer PRIMARY KEY, name text, category text, price decimal(8,2)",
		"catalog.coupons":  "id integer PRIMARY KEY, code text, percent_off integer",
		"sales.orders": "id integer PRIMARY KEY, customer_id integer, product_id integer, quantity integer, amount decimal(10,2), " +
			"ordered_at timestamp, status text, coupon_code text",
	} {
		rows := s.Oracle.Direct().Query(b, "SELECT * FROM "+table+" ORDER BY id").Rows
		harness.Check(b, os.WriteFile(filepath.Join(cmd.Dir, table), []byte(strings.Join(rows, "\n")), 0o600))
		schema, _, _ := strings.Cut(table, ".")
		_, err := run(fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; CREATE TABLE %s (%s); COPY %[2]s FROM '%[2]s' (FORMAT csv, DELIMITER '|', NULL 'NULL', HEADER false)",
			schema, table, columns))
		harness.Check(b, err)
	}
	return []contender{{"DuckDB", func(q question) answerer {
		return func(args []any) ([]harness.Row, error) { return run(inlined(q.query, args)) }
	}}}
}

func trinoPeer(b *testing.B, s fixture.Shop) []contender {
	if trinotest.Home == "" {
		return missing("Trino", "set MEDIATOR_TEST_TRINO to its folder")
	}
	db := trinotest.Open(b, trinotest.Start(b, 0, s.CRM, s.Catalog, s.Sales))
	schemas := strings.NewReplacer("crm.", "crm.public.", "catalog.", "catalog.public.", "sales.", "sales."+s.Sales.Name+".")
	return []contender{{"Trino", func(q question) answerer {
		ask := inlining(db, schemas.Replace(q.query))
		answer := func(args []any) ([]harness.Row, error) {
			rows, err := ask(args)
			for _, r := range rows {
				for i, v := range r {
					// Its client puts a time without a zone in the local one.
					if at, ok := v.(time.Time); ok {
						r[i] = at.Format(time.DateTime)
					}
				}
			}
			return rows, err
		}
		// A JVM needs more than one round to warm up.
		for start := time.Now(); time.Since(start) < 10*time.Second; {
			_, err := answer(q.cases[0].args)
			harness.Check(b, err)
		}
		return answer
	}}}
}
