package sweep

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mediator/mediator/driver"
)

// run is the sweep of one server.
type run struct {
	t        *testing.T
	server   *server
	mediator *sql.DB
	known    refusals
	counts   map[verdict]int
	// answers holds the oracle's answers for the current table.
	answers map[string]answer
	// reported keeps a form that fails for a type from failing again with each sample and plan.
	reported map[string]bool
}

func (r *run) oracle(s statement) answer {
	key := fmt.Sprintf("%s %#v", s.text, s.args)
	a, ok := r.answers[key]
	if !ok {
		a = ask(r.t.Context(), r.server.db, s)
		r.answers[key] = a
	}
	return a
}

func (r *run) under(plan string) context.Context {
	return driver.WithOptions(r.t.Context(), "plan = "+plan)
}

// sweepStored runs trials on snapshots and on both shapes of index.
func (r *run) sweepStored(tab *table, trials []trial) {
	r.sweepSnapshots(tab, trials)
	for _, shape := range []string{"", " INCLUDE (*)"} {
		if _, ok := r.create(tab, "CREATE JOIN INDEX trial ON db."+tab.name+" t JOIN away.one o ON o.id = t.k"+shape); !ok {
			continue
		}
		for _, tr := range trials {
			// An index answers only a statement that reads its tables once.
			if !tr.dropped && !ownTables.MatchString(tr.text) {
				_ = r.queries(tr, "index", "index"+shape)
			}
		}
		exec(r.t, r.mediator, "DROP JOIN INDEX trial")
	}
}

func (r *run) sweepSnapshots(tab *table, trials []trial) {
	members := []string{"db"}
	if slices.ContainsFunc(trials, func(tr trial) bool { return strings.Contains(tr.text, "{twin}") }) {
		members = append(members, "twin")
	}
	for _, member := range members {
		id, ok := r.create(tab, "CREATE SNAPSHOT OF "+member+" ("+tab.name+")")
		if !ok {
			return
		}
		defer exec(r.t, r.mediator, "DROP SNAPSHOT "+id)
	}
	for _, tr := range trials {
		if !tr.dropped {
			_ = r.queries(tr, "snapshot", "snapshot")
		}
	}
}

// refusedColumn finds the column that keeps a table from being captured or copied.
var refusedColumn = regexp.MustCompile(`cannot capture .* its column [vw](\d+) |: [vw](\d+): .* not supported`)

// create makes an index or a snapshot. A type that is refused by name leaves the
// table, so that it does not hide the others.
func (r *run) create(tab *table, statement string) (id string, ok bool) {
	rows, err := read(r.t.Context(), r.mediator, statement)
	if err == nil {
		if len(rows) > 0 {
			id = cell(rows[0][0])
		}
		return id, true
	}
	if tab.subjects[0].stray && strayError.MatchString(err.Error()) {
		r.counts[refused]++
		return "", false
	}
	if match := refusedColumn.FindStringSubmatch(err.Error()); match != nil {
		n, _ := strconv.Atoi(match[1] + match[2])
		if sub := tab.subjects[n]; !sub.core && !sub.dropped {
			r.counts[refused]++
			sub.dropped = true
			exec(r.t, r.server.db, "ALTER TABLE "+tab.name+" DROP "+sub.v+", DROP "+sub.w)
			return r.create(tab, statement)
		}
	}
	r.t.Errorf("%s, of %s and others: %v", statement, tab.subjects[0].declaration, err)
	return "", false
}

// live runs a trial live and in deletions, and returns what is worth trying under
// the other plans. One value's error would hide the other rows, so they are then tried apart.
func (r *run) live(tr trial) (stored []trial) {
	want := r.oracle(tr.fill(tr.texts()[0], reading{alone: true}))
	err := r.queries(tr, "live", "live")
	if tr.kind == "where" && (err == nil || want.err == nil) {
		r.deletions(tr)
	}
	if want.err == nil && err == nil {
		return []trial{tr}
	}
	aboutValues := isAboutValues(want.err) || want.err == nil && valueError.MatchString(err.Error())
	if tr.row == 0 && aboutValues && !tr.stray && !perSample.MatchString(tr.text) && (tr.kind == "where" || tr.kind == "value") {
		for tr.row = 1; tr.row <= len(tr.samples); tr.row++ {
			stored = append(stored, r.live(tr)...)
		}
	}
	return stored
}

// queries stops at the first error.
func (r *run) queries(tr trial, plan, where string) error {
	for _, text := range tr.texts() {
		s := tr.fill(text, reading{})
		got := ask(r.under(plan), r.mediator, s)
		r.record(tr, text, where, s, got)
		if got.err != nil {
			return got.err
		}
	}
	return nil
}

// deletions must remove the rows that the condition selects in the member.
func (r *run) deletions(tr trial) {
	for _, text := range tr.deletions() {
		s := tr.fill(text, reading{})
		r.record(tr, tr.texts()[0], "DELETE", s, r.removed(tr.table, s))
	}
}

// removed gives the ids of the rows that a statement deletes, and puts them back.
func (r *run) removed(tab *table, s statement) (a answer) {
	tx, err := r.mediator.BeginTx(r.t.Context(), nil)
	check(r.t, err)
	defer func() { check(r.t, tx.Rollback()) }()
	if _, a.err = tx.ExecContext(r.t.Context(), s.text, s.args...); a.err != nil {
		return a
	}
	left := column(r.t, tx, "SELECT id FROM db."+tab.name)
	for n := range tab.rows {
		if id := fmt.Sprint(n + 1); !slices.Contains(left, id) {
			a.rows = append(a.rows, id)
		}
	}
	slices.Sort(a.rows)
	return a
}

// record judges got, which is the answer to s, by the member's answer to text.
func (r *run) record(tr trial, text, where string, s statement, got answer) {
	want := r.oracle(tr.fill(text, reading{alone: true}))
	v := r.judge(tr, text, got, want)
	r.counts[v]++
	name := tr.declaration + "\t" + tr.String()
	switch {
	case (v == refused || v == liveOnly) && tr.core && !valueError.MatchString(got.err.Error()) && r.known.add(tr) && !*update:
		r.t.Errorf("%s\t%s\tis newly refused: %v\t%s", name, where, got.err, s.text)
	case v == wrong && !r.reported[name]:
		r.reported[name] = true
		r.t.Errorf("%s\t%s\tgot %s, want %s\t%s %q", name, where, got.apartFrom(want), want.apartFrom(got), s.text, fmt.Sprint(s.args))
	}
}
