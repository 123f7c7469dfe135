package sqlitetrigger

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/sqlite"
	"github.com/mediator/mediator/internal/value"
)

// changeLog is the capture of one member. Its positions are log ids, which one writer at a time
// commits in order. The log's first row is never a change. It is the watermark, and keeps the ids
// growing without AUTOINCREMENT, whose table could not be removed again.
type changeLog struct {
	trigger.Manager
	// path is that of the file, once known.
	path atomic.Pointer[string]

	mu sync.Mutex
	// verified holds the fingerprints that were found to hold at schemaVersion.
	schemaVersion string
	verified      map[string]bool
}

var _ capture.SchemaVersioner = (*changeLog)(nil)

// New returns the capture of one member.
func New(m *member.Member) capture.Capture {
	return &changeLog{Manager: trigger.Manager{
		Member:     m,
		Installer:  installer{m.DB},
		Migrations: trigger.Migrations{trigger.KeepObjects},
		Ledger:     trigger.Ledger{Prefix: "_mediator_", Now: "CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER) * 1000"},
	}}
}

// BlocksDDL is true because SQLite refuses to drop a column that a trigger names.
func (*changeLog) BlocksDDL() bool { return true }

var errNoState = errors.New("the change log has no state")

func (c *changeLog) Poll(ctx context.Context, r capture.Reading) (capture.Polled, error) {
	f := c.fence(r.Since, r.Wants, capture.Allowance{})
	polled, err := c.poll(ctx, f, r)
	if isMissing(err) {
		return c.Missing(ctx, f.LogReader)
	}
	return polled, c.Member.Wrap(err)
}

func isMissing(err error) bool {
	return errors.Is(err, errNoState) || mentions(err, "no such table: _mediator_", "no such column: c")
}

func (c *changeLog) poll(ctx context.Context, f logFence, r capture.Reading) (p capture.Polled, _ error) {
	width := witnessWidth(f.Watches())
	rows, err := member.TextRows(ctx, c.Member.DB, `SELECT version, installation, (SELECT max(id) FROM _mediator_log),
		(SELECT schema_version FROM pragma_schema_version),
		(SELECT `+witnessSQL(width)+` FROM _mediator_log ORDER BY id DESC LIMIT 1),
		(SELECT journal_mode <> 'wal' AND file <> '' FROM pragma_journal_mode, pragma_database_list WHERE name = 'main') FROM _mediator_state`)
	if err != nil {
		return p, err
	}
	if len(rows) == 0 {
		return p, errNoState
	}
	if err := trigger.CheckLogVersion(rows[0][0]); err != nil {
		return p, err
	}
	identity, schemaVersion := rows[0][1], rows[0][3]
	head, err := strconv.ParseInt(rows[0][2], 10, 64)
	if err != nil {
		return p, errNoState
	}
	p = capture.Polled{Position: place{identity, head, width, rows[0][4], schemaVersion}.position(), Taken: time.Now(), Blocking: rows[0][5] == "1"}
	collector := f.Collect(r)
	if f.since != "" && f.since != p.Position {
		if err := c.read(ctx, f, head, collector); err != nil {
			return p, err
		}
	}
	p.Deltas = collector.Deltas
	for i, w := range f.Wants {
		good, err := c.verify(ctx, identity, schemaVersion, w.Watch)
		if err != nil {
			return p, err
		}
		if !good {
			p.Deltas[i] = f.Altered(w.Watch)
		}
	}
	return p, nil
}

func (c *changeLog) Read(ctx context.Context, r capture.Reading, until capture.Position) ([]capture.Delta, error) {
	f := c.fence(r.Since, r.Wants, capture.Allowance{})
	collector := f.Collect(r)
	err := c.read(ctx, f, placeOf(until).id, collector)
	if isMissing(err) {
		return f.Lost(), nil
	}
	return collector.Deltas, c.Member.Wrap(err)
}

// read takes the entries up to an id. It checks the position last, since a prune may
// come between its pieces.
func (c *changeLog) read(ctx context.Context, f logFence, last int64, into *trigger.Collector) error {
	var entry string
	add := func() error { return into.Add(entry) }
	var args []any
	arg := func(v value.Value) string {
		if v.Kind == value.Int {
			args = append(args, v.Int)
		} else {
			args = append(args, v.Str)
		}
		return "?"
	}
	first := placeOf(f.since).id
	from := first
	err := c.ReadPace.Run(func(rows int) (bool, error) {
		if from >= last || !into.Reads() {
			return false, nil
		}
		into.NoteRows(int(from - first))
		args = nil
		query := fmt.Sprintf("SELECT substr(%s, 1, %d) FROM _mediator_log WHERE id > %d AND id <= %d ORDER BY id",
			f.entrySQL(arg), into.EntryRoom()+1, from, min(from+int64(rows), last))
		from += int64(rows)
		_, err := member.ScanEach(ctx, c.Member.DB, query, args, []any{&entry}, add)
		return true, err
	})
	if err != nil {
		return err
	}
	args = nil
	query := strings.Join(f.checks(arg), " UNION ALL ")
	_, err = member.ScanEach(ctx, c.Member.DB, query, args, []any{&entry}, add)
	return err
}

// Undisturbed goes by the files' modification times, which can be read without a lock.
func (c *changeLog) Undisturbed(ctx context.Context, while time.Duration) bool {
	if c.path.Load() == nil {
		paths, err := member.TextColumn(ctx, c.Member.DB, "SELECT file FROM pragma_database_list WHERE name = 'main'")
		if err != nil || len(paths) == 0 {
			return false
		}
		c.path.Store(&paths[0])
	}
	path := *c.path.Load()
	return path == "" || !slices.ContainsFunc([]string{path, path + "-wal", path + "-journal"}, func(name string) bool {
		info, err := os.Stat(name)
		return err == nil && time.Since(info.ModTime()).Abs() < while
	})
}

// verify reads the catalog once for each version of the schema.
func (c *changeLog) verify(ctx context.Context, identity, schemaVersion string, w *capture.Watch) (bool, error) {
	c.mu.Lock()
	if version := identity + ":" + schemaVersion; c.schemaVersion != version {
		c.schemaVersion, c.verified = version, map[string]bool{}
	}
	verified := c.verified
	good := verified[w.Fingerprint]
	c.mu.Unlock()
	if good {
		return true, nil
	}
	now, err := c.Installer.Watch(ctx, c.Member.DB, w.Table, identity, w.Tag)
	if err != nil || now.Fingerprint != w.Fingerprint {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	verified[w.Fingerprint] = true
	return true, nil
}

func (c *changeLog) Fence(since capture.Position, wants []capture.Want, a capture.Allowance) capture.Fence {
	return c.fence(since, wants, a)
}

func (c *changeLog) fence(since capture.Position, wants []capture.Want, a capture.Allowance) logFence {
	return logFence{trigger.LogReader{Member: c.Member, Wants: wants, Format: imageFormat, Allowed: a}, since}
}

type logFence struct {
	trigger.LogReader
	since capture.Position
}

// SQL needs no bound on bytes: the database computes no row before it is asked for.
func (f logFence) SQL(arg func(value.Value) string) string {
	since := func() string { return arg(value.OfInt(placeOf(f.since).id)) }
	waiting := func() string { return "(SELECT max(id) FROM _mediator_log) - " + since() }
	branches := append(f.checks(arg),
		fmt.Sprintf("SELECT '%s' WHERE %s > %d", trigger.BacklogEntry, waiting(), f.Allowed.Entries),
		fmt.Sprintf("SELECT substr(%s, 1, %d) FROM _mediator_log WHERE id > %s", f.entrySQL(arg), f.Allowed.Bytes+1, since()))
	return "SELECT entry FROM (" + strings.Join(branches, " UNION ALL ") + ")"
}

// checks returns the branches that select an entry if the position is lost, or if a table was
// altered.
func (f logFence) checks(arg func(value.Value) string) []string {
	since := placeOf(f.since)
	text := func(s string) string { return arg(value.OfText(s)) }
	branches := []string{fmt.Sprintf("SELECT '%s' AS entry WHERE NOT EXISTS (SELECT 1 FROM _mediator_state, _mediator_log"+
		" WHERE installation = %s AND id = %s AND (tag = '' OR %s = %s))",
		trigger.LostEntry, text(since.identity), arg(value.OfInt(since.id)), witnessSQL(since.width), text(since.witness))}
	for _, w := range f.Wants {
		branches = append(branches, fmt.Sprintf("SELECT %s WHERE (%s) IS NOT %s", text(w.Tag+"A"), outlineSQL(w.Table.Name, w.Tag, text), text(w.Outline)))
	}
	return branches
}

// entrySQL writes the entry of a row of the log.
func (f logFence) entrySQL(arg func(value.Value) string) string {
	sql := "CASE tag WHEN '' THEN ''"
	for _, w := range f.Wants {
		if w.Unread {
			continue
		}
		all := imageColumns(len(w.Table.Columns))
		columns := all
		if w.Columns != nil {
			columns = nil
			for _, c := range w.Columns {
				columns = append(columns, all[c])
			}
		}
		sql += " WHEN " + arg(value.OfText(w.Tag)) + " THEN tag || op || " + imageSQL(columns)
	}
	return sql + " ELSE '' END"
}

// outlineSQL selects a table's definition and the number of its triggers.
func outlineSQL(table, tag string, text func(string) string) string {
	return fmt.Sprintf("SELECT max(iif(type = 'table', replace(sql, char(10), ' '), '')) || sum(instr(name, %s) = 1) FROM sqlite_master WHERE tbl_name = %s COLLATE NOCASE",
		text(trigger.TriggerName(tag, "")), text(table))
}

// imageColumns names the log's first n columns for values. They have no type,
// so they keep what they are given.
func imageColumns(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	return names
}

// imageSQL prints each value as its class's initial, its digits or its bytes
// in hexadecimal, and a comma. One above 64 MiB is a question mark.
func imageSQL(columns []string) string {
	if half := len(columns) / 2; half > 0 { // Halving keeps the expression shallow.
		return "(" + imageSQL(columns[:half]) + " || " + imageSQL(columns[half:]) + ")"
	}
	return fmt.Sprintf("CASE typeof(%[1]s) WHEN 'null' THEN 'n,' WHEN 'integer' THEN 'i' || %[1]s || ','"+
		" WHEN 'real' THEN printf('r%%!.20e,', %[1]s)"+
		" ELSE printf('%%.1s%%s,', iif(length(%[1]s) > 67108864, '?', typeof(%[1]s)), iif(length(%[1]s) > 67108864, '', hex(%[1]s))) END", columns[0])
}

var imageFormat = trigger.ImageFormat{Cut: trigger.CutCommas, Field: storedValue, Decode: sqlite.Decode}

func storedValue(field string) (any, error) {
	switch digits := field[1:]; field[0] {
	case 'n':
		return nil, nil
	case 'i':
		return strconv.ParseInt(digits, 10, 64)
	case 'r':
		return strconv.ParseFloat(digits, 64)
	case 'b':
		return hex.DecodeString(digits)
	case 't':
		text, err := hex.DecodeString(digits)
		return string(text), err
	}
	return nil, trigger.ErrImage
}
