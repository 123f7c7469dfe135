package capture

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	// century keeps a fixture's leases, ticks and schedule from falling due.
	century     = "876000h"
	keptJoin    = "x.sample s JOIN side.item i ON i.id = s.id"
	sampleRows  = "SELECT * FROM x.sample ORDER BY id"
	keptOptions = harness.RarePolls + "; mediator.retention=" + century + "; " + harness.StoreOption
)

// recorded is what a query on a fixture must answer, as TypedRows gives it.
type recorded struct {
	Query string
	Rows  []string
}

// flavourOf names the fixtures of a member's server.
func flavourOf(t *testing.T, m harness.Member) string {
	if m.Kind == harness.MySQL && strings.Contains(m.Direct().Query(t, "SELECT version()").Rows[0], "MariaDB") {
		return "mariadb"
	}
	return m.Kind.Name
}

// newSampled returns the fixtures' two members, and the rest of x's statements by name.
func newSampled(t *testing.T, k *harness.Kind) (x, side harness.Member, writes map[string]string) {
	x, writes = harness.NewMember(t, "x", k), map[string]string{}
	if k == harness.Postgres {
		// The trigger function keeps these settings of its installer.
		u := x.ParsedURL(t)
		query := u.Query()
		query.Set("timezone", "UTC")
		query.Set("lc_monetary", "C")
		u.RawQuery = query.Encode()
		x.URL = u.String()
	}
	for _, s := range harness.ReadStatements(t, "formats/"+k.Name+".sql") {
		if s.Name == "" || s.Name == "tables" {
			x.Exec(t, s.Text)
		} else {
			writes[s.Name] = s.Text
		}
	}
	return x, harness.NewMember(t, "side", harness.SQLite, "CREATE TABLE item (id integer PRIMARY KEY, label text)",
		"INSERT INTO item VALUES (1, 'one'), (3, 'three'), (6, 'six')"), writes
}

// makeFormats stores one of everything, and leaves x captured, with a change
// that the store has not seen.
func makeFormats(t *testing.T, k *harness.Kind) (x harness.Member, store string, answers []recorded) {
	x, side, writes := newSampled(t, k)
	store = filepath.Join(t.TempDir(), "store.db")
	m, live := harness.Open(t, keptOptions+store, x, side), harness.Open(t, "", x).Live()
	record := func(clause string) {
		for _, query := range []string{sampleRows, "SELECT id FROM x.sample WHERE id = 2", "SELECT id FROM x.sample WHERE name = 'ann' ORDER BY id"} {
			answers = append(answers, recorded{query + clause, harness.TypedRows(t, live, query)})
		}
	}
	m.Exec(t, "CREATE JOIN INDEX kept ON "+keptJoin+" INCLUDE (i.label)")
	m.Exec(t, "CREATE VIEW labelled AS SELECT s.id, i.label FROM "+keptJoin)
	record(harness.OnlySnapshot(m.TakeSnapshot(t, "x"+harness.WithHistory)))
	for _, name := range []string{"first", "second"} {
		x.Exec(t, writes[name])
		record(harness.ExactlyAt(m.MarkTick(t, "x")))
	}
	record(harness.OnlySnapshot(m.TakeSnapshot(t, "x WITH (every = '"+century+"', keep = 5, weight = 2)")))
	var own []recorded
	for _, query := range []string{
		"SELECT id, member, taken_at, origin, tables, rows, bytes, weight, history FROM mediator.snapshots ORDER BY id",
		"SELECT member, tables, every, keep FROM mediator.schedules", "SELECT name, definition FROM mediator.views", harness.IndexNames,
	} {
		own = append(own, recorded{query, harness.TypedRows(t, m.Client, query)})
	}
	harness.Check(t, m.DB.Close())
	x.Exec(t, writes["unseen"])
	return x, store, append(own, answers...)
}

func TestWriteFormatFixtures(t *testing.T) {
	folder := os.Getenv("MEDIATOR_TEST_FIXTURES")
	if folder == "" {
		t.Skip("MEDIATOR_TEST_FIXTURES names no folder to write")
	}
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		x, store, answers := makeFormats(t, k)
		write := func(extension string, data []byte, err error) {
			harness.Check(t, err)
			harness.Check(t, os.WriteFile(filepath.Join(folder, flavourOf(t, x)+extension), data, 0o644))
		}
		data, err := os.ReadFile(store)
		write(".store", data, err)
		var lines []byte
		for _, a := range answers {
			line, err := json.Marshal(a)
			harness.Check(t, err)
			lines = append(append(lines, line...), '\n')
		}
		write(".jsonl", lines, nil)
		write(".sql", []byte(strings.Join(dumpCapture(t, x), ";\n\n")+";\n"), nil)
	})
}
