package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

// capture's positions are snapshots, since transactions commit out of order.
type capture struct{ member.Keeper }

func newCapture(m *member.Member) member.Capture {
	return &capture{member.Keeper{Member: m, Installer: installer{m.DB}, Ledger: member.Ledger{
		Prefix: "_mediator.", Now: "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint", Numbered: true,
	}}}
}

func (*capture) BlocksDDL() bool { return false }

// life changes when the server starts, or recovers from a crash. It may then
// have gone back, and gives out transaction ids again. Only the statistics show
// a recovery, and before version 15 they are slow to read.
const (
	started = `pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::text`
	life    = started + ` || pg_catalog.concat('/', CASE WHEN pg_catalog.current_setting('server_version_num')::int >= 150000
	THEN pg_catalog.date_part('epoch', (pg_catalog.pg_stat_get_archiver()).stats_reset) END)`
)

// moment is the same for two statements only if no transaction has ended
// between them, anywhere on the server.
const moment = `pg_catalog.concat(pg_catalog.pg_current_snapshot(), '/', ` + life + `)`

// sinceSQL is a position, or one that is lost if it is of another life. An earlier
// release stored only the server's start.
func sinceSQL(position, itsLife string) string {
	return "CASE WHEN " + itsLife + " IN ('', " + started + ", " + life + ") THEN " + position + " ELSE 'lost' END"
}

func lifeOf(p member.Position) string {
	_, polled, _ := strings.Cut(string(p), "/")
	_, itsLife, _ := strings.Cut(polled, "/")
	return itsLife
}

// pollQuery reads the position, the fingerprints and the log in one snapshot.
var pollQuery = `
SELECT version::text, _mediator.epoch(installation) || '/' || ` + moment + ` FROM _mediator.state
UNION ALL SELECT '', entry FROM _mediator.changes(` + sinceSQL("$1", "$2") + `, $3, true) entry`

func (c *capture) Poll(ctx context.Context, since member.Position, watches []*member.Watch) (member.Position, []member.Delta, error) {
	if err := c.Member.CheckSettings(ctx, c.Member.DB); err != nil {
		return "", nil, err
	}
	f := c.fence(since, watches)
	rows, err := member.TextRows(ctx, c.Member.DB, pollQuery, string(since), lifeOf(since), f.watchList)
	if hasState(err, "3F000", "42P01", "42883") { // no such schema, table or function
		return c.Missing(ctx, f.LogReader)
	}
	if err != nil {
		return "", nil, c.Member.Wrap(c.Installer.Advise(err))
	}
	var position member.Position
	entries := make([]string, 0, len(rows))
	for _, row := range rows {
		if row[0] == "" {
			entries = append(entries, row[1])
			continue
		}
		if err := member.CheckLogVersion(row[0]); err != nil {
			return "", nil, c.Member.Wrap(err)
		}
		position = member.Position(row[1])
	}
	deltas, err := f.Deltas(entries, nil)
	return position, deltas, err
}

func (c *capture) Fence(since member.Position, watches []*member.Watch) member.Fence {
	return c.fence(since, watches)
}

func (c *capture) fence(since member.Position, watches []*member.Watch) logFence {
	list := make([]string, len(watches))
	for i, w := range watches {
		list[i] = w.Tag + ":" + w.Fingerprint
	}
	return logFence{member.LogReader{Member: c.Member, Watches: watches, Format: imageFormat}, since, strings.Join(list, ",")}
}

type logFence struct {
	member.LogReader
	since     member.Position
	watchList string
}

// SQL looks no further if the moment is still that of the poll. A stricter
// isolation takes its snapshot before it waits for a TRUNCATE, so it must look.
func (f logFence) SQL(arg func(value.Value) string) string {
	_, polled, _ := strings.Cut(string(f.since), "/")
	if installation, _, _ := strings.Cut(string(f.since), "."); !strings.Contains(f.watchList, ":"+installation+":") {
		polled = ""
	}
	itsLife := arg(value.OfText(lifeOf(f.since)))
	return "SELECT entry FROM _mediator.changes(" + sinceSQL(arg(value.OfText(string(f.since))), itsLife) + ", " + arg(value.OfText(f.watchList)) + ", " +
		f.columnsTouched(arg) + ") entry WHERE " + moment + " <> " + arg(value.OfText(polled)) + " OR pg_catalog.current_setting('transaction_isolation') <> 'read committed'"
}

// columnsTouched tests whether a column may have been altered since the
// position. Only then is the tables' shape worth the time it takes to check.
func (f logFence) columnsTouched(arg func(value.Value) string) string {
	_, snapshot, _ := strings.Cut(string(f.since), "/")
	xmin, _, _ := strings.Cut(snapshot, ":")
	oldest, err := strconv.ParseUint(xmin, 10, 64)
	var tables []string
	labelled := false
	for _, w := range f.Watches {
		labelled = labelled || w.Table.HasEnum() || slices.ContainsFunc(w.Table.Columns, isOpaque)
		if parts := strings.Split(w.Fingerprint, ":"); err == nil && len(parts) > 1 {
			tables = append(tables, parts[1])
		}
	}
	recent := func(row string) string {
		return "pg_catalog.age(" + row + ".xmin) <= pg_catalog.age(" + arg(value.OfText(strconv.FormatUint(oldest%(1<<32), 10))) + "::pg_catalog.xid)"
	}
	touched := "EXISTS (SELECT FROM pg_catalog.pg_attribute a WHERE a.attrelid = ANY (" + arg(value.OfText("{"+strings.Join(tables, ",")+"}")) +
		"::pg_catalog.oid[]) AND a.attnum > 0 AND " + recent("a") + ")"
	if !labelled {
		return touched
	}
	// A change of an enum's labels touches no column.
	return "(" + touched + " OR EXISTS (SELECT FROM pg_catalog.pg_enum e WHERE " + recent("e") + "))"
}

func isOpaque(c member.Column) bool { return c.Type.Kind == value.Opaque }

var imageFormat = member.ImageFormat{Cut: cutRecord, Field: recordField, Decode: decode}

// cutRecord cuts a row in its text form. Quoted fields double their quotes and
// backslashes.
func cutRecord(fields []string, text string) (_ []string, rest string, _ error) {
	if !strings.HasPrefix(text, "(") {
		return nil, "", member.ErrImage
	}
	start, quoted := 1, false
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ',':
			fields, start = append(fields, text[start:i]), i+1
		case c == ')':
			return append(fields, text[start:i]), text[i+1:], nil
		}
	}
	return nil, "", member.ErrImage
}

func recordField(field string) (any, error) {
	if field == "" {
		return nil, nil
	}
	if field[0] != '"' {
		return []byte(field), nil
	}
	plain := make([]byte, 0, len(field))
	for i := 1; i < len(field)-1; i++ {
		if field[i] == '"' || field[i] == '\\' {
			i++
		}
		plain = append(plain, field[i])
	}
	return plain, nil
}
