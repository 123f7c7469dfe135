package conformance

import (
	"context"
	"database/sql"
	"strings"
	"testing"
)

const wideRows, wideRow = 4000, 1000

func newWideMember(t testing.TB, k *kind) member {
	m := newMember(t, "home", k, "CREATE TABLE wide (id integer PRIMARY KEY, body text)")
	m.fill(t, "wide", wideRows, "n, repeat(concat(n % 10), 1000)")
	return m
}

func TestCancellingLeavesTheBytesOfARowAlone(t *testing.T) {
	t.Parallel()
	for _, r := range []reach{throughPq, inUTC, borrowedInTokyo} {
		t.Run(r.name, func(t *testing.T) {
			h := r.habitat(t, r.kind, "CREATE TABLE wide (id integer PRIMARY KEY, body text)")
			h.home.fill(t, "wide", wideRows, "n, repeat(concat(n % 9 + 1), 1000)")
			query := "SELECT body FROM home.wide"
			if r.kind == pg {
				query = "SELECT body::json FROM home.wide" // lib/pq copies text, but not this.
			}
			for range 5 {
				ctx, cancel := context.WithCancel(t.Context())
				rows, err := h.db.QueryContext(ctx, query)
				check(t, err)
				var held sql.RawBytes
				if !rows.Next() {
					t.Fatal(rows.Err())
				}
				check(t, rows.Scan(&held))
				want := string(held)
				cancel()
				// Meanwhile the member's rows close, and their connection may serve others.
				h.query(t, query+" WHERE id % 9 = 5")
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
		k := pg
		if scheme == "mysql" {
			k, scheme = my, ""
		}
		home, proxy := newWideMember(t, k).proxied(t)
		home.URL = scheme + home.URL
		away := newMember(t, "away", sq, "CREATE TABLE one (k integer)", "INSERT INTO one VALUES (1)")
		m := open(t, "mediator.dialect="+k.name, home, away)
		for _, query := range []string{"SELECT body FROM home.wide", "SELECT body FROM home.wide, away.one"} {
			for name, run := range map[string]func() error{
				"Query": func() error { _, err := m.try(t.Context(), query); return err },
				"Exec":  func() error { _, err := m.tryExec(t.Context(), query); return err },
			} {
				check(t, run())
				proxy.holdAfter(wideRows * wideRow / 2)
				failure := make(chan error)
				go func() { failure <- run() }()
				proxy.awaitHold(t)
				proxy.stop()
				expectError(t, name+" of "+query+" through "+home.kind.name+scheme, <-failure, "member home")
				proxy.resume()
			}
		}
	}
}
