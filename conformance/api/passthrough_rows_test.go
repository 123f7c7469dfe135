package api

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const wideRows, wideRow = 4000, 1000

func newWideMember(t testing.TB, k *harness.Kind) harness.Member {
	m := harness.NewMember(t, "home", k, "CREATE TABLE wide (id integer PRIMARY KEY, body text)")
	m.Fill(t, "wide", wideRows, "n, repeat(concat(n % 10), 1000)")
	return m
}

func TestCancellingLeavesTheBytesOfARowAlone(t *testing.T) {
	t.Parallel()
	for _, r := range []access{throughPq, inUTC, borrowedInTokyo} {
		t.Run(r.name, func(t *testing.T) {
			h := r.setUp(t, r.kind, "CREATE TABLE wide (id integer PRIMARY KEY, body text)")
			h.home.Fill(t, "wide", wideRows, "n, repeat(concat(n % 9 + 1), 1000)")
			query := "SELECT body FROM home.wide"
			if r.kind == harness.Postgres {
				query = "SELECT body::json FROM home.wide" // lib/pq copies text, but not this.
			}
			for range 5 {
				ctx, cancel := context.WithCancel(t.Context())
				rows, err := h.DB.QueryContext(ctx, query)
				harness.Check(t, err)
				var held sql.RawBytes
				if !rows.Next() {
					t.Fatal(rows.Err())
				}
				harness.Check(t, rows.Scan(&held))
				want := string(held)
				cancel()
				// Meanwhile the member's rows close, and their connection may serve others.
				h.Query(t, query+" WHERE id % 9 = 5")
				if string(held) != want || want != strings.Repeat(want[:1], wideRow) {
					t.Fatalf("the row %.20q became %.20q", want, held)
				}
				rows.Close()
			}
		})
	}
}

func TestALostConnectionIsNotTheEndOfTheRows(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"", "pgx:", "mysql"} {
		k := harness.Postgres
		if scheme == "mysql" {
			k, scheme = harness.MySQL, ""
		}
		home, proxy := newWideMember(t, k).Proxied(t)
		home.URL = scheme + home.URL
		away := harness.NewMember(t, "away", harness.SQLite, "CREATE TABLE one (k integer)", "INSERT INTO one VALUES (1)")
		m := harness.Open(t, "mediator.dialect="+k.Name, home, away)
		for _, query := range []string{"SELECT body FROM home.wide", "SELECT body FROM home.wide, away.one"} {
			for name, run := range map[string]func() error{
				"Query": func() error { _, err := m.Try(t.Context(), query); return err },
				"Exec":  func() error { _, err := m.TryExec(t.Context(), query); return err },
			} {
				harness.Check(t, run())
				proxy.HoldAfter(wideRows * wideRow / 2)
				failure := make(chan error)
				go func() { failure <- run() }()
				proxy.AwaitHold(t)
				proxy.Cut()
				harness.ExpectError(t, name+" of "+query+" through "+home.Kind.Name+scheme, <-failure, "member home")
				proxy.Resume()
			}
		}
	}
}
