package trigger_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/testdb"
	"github.com/mediator/mediator/internal/value"
)

// captureRig is a database and one process that captures it.
type captureRig struct {
	*testing.T
	kind string
	db   *testdb.Database
	m    *member.Member
	c    capture.Capture

	watches    []*capture.Watch
	position   capture.Position
	copies     []rowBag
	narrowings int
}

func eachCapture(t *testing.T, test func(*captureRig)) {
	t.Parallel()
	for _, kind := range []string{"postgres", "mysql", "sqlite"} {
		t.Run(kind, func(t *testing.T) { test(newCaptureRig(t, kind)) })
	}
}

func newCaptureRig(t *testing.T, kind string) *captureRig {
	create := map[string]func(testing.TB) *testdb.Database{"postgres": testdb.Postgres, "mysql": testdb.MySQL, "sqlite": testdb.SQLite}
	r := &captureRig{T: t, kind: kind, db: create[kind](t)}
	return r.process(member.Spec{})
}

// process is another mediator on the same database, with a pool of one connection.
func (r *captureRig) process(s member.Spec) *captureRig {
	s.Name = "m"
	if s.DSN == "" {
		s.DSN = r.db.URL
	}
	m, err := dialects.Open(s)
	r.must(err)
	m.DB.SetMaxOpenConns(1)
	r.Cleanup(func() { r.must(m.Close()) })
	return &captureRig{T: r.T, kind: r.kind, db: r.db, m: m, c: dialects.Capture(m)}
}

func (r *captureRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *captureRig) exec(statements ...string) {
	r.Helper()
	r.db.Exec(r.T, statements...)
}

func (r *captureRig) pick(postgres, mysql, sqlite string) string {
	return map[string]string{"postgres": postgres, "mysql": mysql, "sqlite": sqlite}[r.kind]
}

func (r *captureRig) column(query string) []string {
	r.Helper()
	column, err := member.TextColumn(r.Context(), r.db.DB, query)
	r.must(err)
	return column
}

func (r *captureRig) mariaDB() bool {
	return r.kind == "mysql" && strings.Contains(r.column("SELECT VERSION()")[0], "MariaDB")
}

func (r *captureRig) logTable(name string) string {
	return r.pick("_mediator.", "_mediator_", "_mediator_") + name
}

func (r *captureRig) create(names ...string) {
	for _, name := range names {
		r.exec("CREATE TABLE "+name+" (id INTEGER PRIMARY KEY, v INTEGER, s VARCHAR(20))", "INSERT INTO "+name+" VALUES (1, 10, 'a'), (2, 20, 'b')")
	}
}

func (r *captureRig) tables(names ...string) []*schema.Table {
	r.Helper()
	tables := make([]*schema.Table, len(names))
	for i, name := range names {
		var err error
		tables[i], err = r.m.Describe(r.Context(), r.m.DB, "", name)
		r.must(err)
	}
	return tables
}

func hourLease(holder string) capture.Lease { return capture.Lease{Holder: holder, TTL: time.Hour} }

// install captures the tables, and copies them as an index would.
func (r *captureRig) install(holder string, names ...string) {
	r.Helper()
	var err error
	r.watches, err = r.c.Install(r.Context(), hourLease(holder), r.tables(names...))
	r.must(err)
	r.position, r.copies = "", nil
	for _, d := range r.poll() {
		r.must(d.Reset)
	}
	for _, w := range r.watches {
		rows, err := r.scrubbed(w)
		r.must(err)
		r.copies = append(r.copies, rows)
	}
}

// pollAll asks for every column.
func pollAll(ctx context.Context, c capture.Capture, since capture.Position, watches []*capture.Watch) (capture.Position, []capture.Delta, error) {
	r := capture.Reading{Since: since}
	for _, w := range watches {
		r.Wants = append(r.Wants, capture.Want{Watch: w})
	}
	polled, err := c.Poll(ctx, r)
	return polled.Position, polled.Deltas, err
}

func (r *captureRig) poll() []capture.Delta {
	r.Helper()
	position, deltas, err := pollAll(r.Context(), r.c, r.position, r.watches)
	r.must(err)
	r.position = position
	return deltas
}

// follow replays a poll onto the copies, and returns the number of changes.
func (r *captureRig) follow() (changes int) {
	r.Helper()
	since := r.position
	deltas := r.poll()
	for i, d := range deltas {
		r.must(d.Reset)
		r.must(r.copies[i].apply(d, 1))
		changes += len(d.Changes)
	}
	if changes > 0 {
		r.expectFewerColumns(since, deltas)
	}
	return changes
}

// expectFewerColumns reads a poll's changes again as a backlog, with the key and
// some other columns, which change from call to call.
func (r *captureRig) expectFewerColumns(since capture.Position, all []capture.Delta) {
	r.Helper()
	r.narrowings++
	reading := capture.Reading{Since: since}
	for _, w := range r.watches {
		want := capture.Want{Watch: w, Unread: w.Table.Key == nil}
		some := slices.Clone(w.Table.Key)
		for c := range w.Table.Columns {
			if (c+r.narrowings)%3 == 0 {
				some = append(some, c)
			}
		}
		want.Columns = w.Table.UnionOfColumns(some)
		reading.Wants = append(reading.Wants, want)
	}
	narrow, err := r.c.Read(r.Context(), reading, r.position)
	r.must(errors.Join(err, capture.ResetOf(narrow)))
	for i, w := range reading.Wants {
		if w.Unread || w.Columns == nil {
			continue
		}
		net := func(d capture.Delta) rowBag {
			before, after, err := change.Net(w.Table, w.Columns, d)
			r.must(err)
			bag := rowBag{}
			for row := range before.N {
				bag.add(before.Row(row), -1)
			}
			for row := range after.N {
				bag.add(after.Row(row), 1)
			}
			return bag
		}
		r.must(net(narrow[i]).differs(net(all[i]), fmt.Sprint("in the columns ", w.Columns)))
	}
}

// agree runs each statement, and checks that the copies follow it.
func (r *captureRig) agree(statements ...string) {
	r.Helper()
	for _, statement := range statements {
		r.exec(statement)
		r.same(statement)
	}
}

func (r *captureRig) same(after string) {
	r.Helper()
	for i, w := range r.watches {
		rows, err := r.scrubbed(w)
		r.must(errors.Join(err, rows.differs(r.copies[i], "scrubbed, after "+after)))
	}
	r.follow()
	for i, w := range r.watches {
		rows, _, err := r.read(r.Context(), w.Table, nil)
		r.must(errors.Join(err, rows.differs(r.copies[i], "after "+after)))
	}
}

// resets polls, and checks which watches were reset.
func (r *captureRig) resets(want ...bool) {
	r.Helper()
	for i, d := range r.poll() {
		if errors.Is(d.Reset, capture.ErrReset) != want[i] {
			r.Fatalf("table %s: reset is %v, want one: %v", r.watches[i].Table.Name, d.Reset, want[i])
		}
	}
}

func (r *captureRig) read(ctx context.Context, t *schema.Table, fence capture.Fence) (rowBag, []string, error) {
	s := &render.Select{From: []render.From{{Table: t}}}
	for i, c := range t.Columns {
		s.Output = append(s.Output, expr.Column(i, c.Type))
	}
	query, err := r.m.Render(s)
	if err != nil {
		return nil, nil, err
	}
	logged := new(capture.FenceRows)
	var branch member.Branch
	if fence != nil {
		logged = capture.NewFenceRows(fence, nil)
		branch = logged
	}
	rows, err := query.Run(ctx, r.m.DB, &expr.Env{}, nil, branch)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	bag := rowBag{}
	for {
		batch, err := rows.Next()
		if batch == nil {
			return bag, logged.Entries(), err
		}
		for i := range batch.N {
			bag.add(batch.Row(i), 1)
		}
	}
}

// scrubbed reads a table as it was at the rig's position.
func (r *captureRig) scrubbed(w *capture.Watch) (rowBag, error) {
	fence := r.c.Fence(r.position, []capture.Want{{Watch: w}}, capture.AllowanceAt(3))
	rows, entries, err := r.read(r.Context(), w.Table, fence)
	if err != nil {
		return nil, err
	}
	deltas, err := fence.Deltas(entries, nil)
	if err != nil {
		return nil, err
	}
	return rows, errors.Join(deltas[0].Reset, rows.apply(deltas[0], -1))
}

// traces lists all that capture has in the database.
func (r *captureRig) traces() []string {
	return r.column(r.pick(
		`SELECT nspname FROM pg_namespace WHERE nspname = '_mediator' UNION ALL SELECT tgname FROM pg_trigger WHERE tgname LIKE '_mediator%'`,
		`SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE '_mediator%'
		UNION ALL SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND trigger_name LIKE '_mediator%'
		UNION ALL SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE()`,
		`SELECT name FROM sqlite_master WHERE name LIKE '%mediator%' OR name = 'sqlite_sequence'`))
}

func (r *captureRig) traced(w *capture.Watch) bool {
	return strings.Contains(strings.Join(r.traces(), " "), w.Tag)
}

func (r *captureRig) clean() {
	r.Helper()
	if left := r.traces(); len(left) > 0 {
		r.Fatalf("left behind: %q", left)
	}
}

func (r *captureRig) fails(err error, words ...string) {
	r.Helper()
	for _, word := range append(words, "member m") {
		if err == nil || !strings.Contains(err.Error(), word) {
			r.Fatalf("got %v, want an error with %q", err, word)
		}
	}
}

// rowBag counts rows by the exact representation of their values.
type rowBag map[string]int

func (b rowBag) add(row []value.Value, n int) {
	if row == nil {
		return
	}
	var key strings.Builder
	for _, v := range row {
		fmt.Fprintf(&key, "%d:%q/%x ", v.Kind, v.String(), v.Float)
	}
	if b[key.String()] += n; b[key.String()] == 0 {
		delete(b, key.String())
	}
}

func (b rowBag) apply(d capture.Delta, sign int) error {
	for _, c := range d.Changes {
		b.add(c.Old, -sign)
		b.add(c.New, sign)
	}
	for row, n := range b {
		if n != 1 {
			return fmt.Errorf("row %.2000s is counted %d times", row, n)
		}
	}
	return nil
}

func (b rowBag) differs(other rowBag, when string) error {
	if maps.Equal(b, other) {
		return nil
	}
	return fmt.Errorf("%s: the table has\n%.3000s\nand the copy\n%.3000s", when, fmt.Sprint(b), fmt.Sprint(other))
}
