package pgtrigger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// changeLog is the capture of one member. Its positions are snapshots, since transactions commit
// out of order.
type changeLog struct {
	trigger.Manager
	// verified holds the position and the watches of the last poll that found no reset.
	verified atomic.Pointer[string]
}

// New returns the capture of one member.
func New(m *member.Member) capture.Capture {
	return &changeLog{Manager: trigger.Manager{
		Member:     m,
		Installer:  installer{m.DB, new(atomic.Pointer[heldGrants])},
		Migrations: trigger.Migrations{toFormat2},
		Ledger:     trigger.Ledger{Prefix: "_mediator.", Now: "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint", Numbered: true},
	}}
}

func (*changeLog) BlocksDDL() bool { return false }

// runSQL identifies one run of the server. It changes when the server starts, or recovers from a
// crash. The server may then have gone back, and gives out transaction ids again. Only the
// statistics show a recovery, and before version 15 they are slow to read.
const (
	startedSQL = `pg_catalog.date_part('epoch', pg_catalog.pg_postmaster_start_time())::text`
	runSQL     = startedSQL + ` || pg_catalog.concat('/', CASE WHEN pg_catalog.current_setting('server_version_num')::int >= 150000
	THEN pg_catalog.date_part('epoch', (pg_catalog.pg_stat_get_archiver()).stats_reset) END)`
)

// momentSQL gives the same text in two statements only if no transaction has ended between them,
// anywhere on the server.
const momentSQL = `pg_catalog.concat(pg_catalog.pg_current_snapshot(), '/', ` + runSQL + `)`

// sinceSQL writes a position, which it replaces by a lost one if it is from another run of the
// server. An earlier release stored only the server's start.
func sinceSQL(position, itsRun string) string {
	return "CASE WHEN " + itsRun + " IN ('', " + startedSQL + ", " + runSQL + ") THEN " + position + " ELSE 'lost' END"
}

func runOf(p capture.Position) string {
	_, polled, _ := strings.Cut(string(p), "/")
	_, itsRun, _ := strings.Cut(polled, "/")
	return itsRun
}

// Poll reads the position, the fingerprints and the log in one snapshot. It reads a backlog
// afterwards, in pieces.
func (c *changeLog) Poll(ctx context.Context, r capture.Reading) (polled capture.Polled, _ error) {
	if err := c.Member.CheckSettings(ctx, c.Member.DB); err != nil {
		return polled, err
	}
	f := c.fence(r.Since, r.Wants, capture.AllowanceAt(0))
	var args []any
	arg := func(v value.Value) string {
		args = append(args, v.Str)
		return "$" + strconv.Itoa(len(args))
	}
	verified := c.verified.Load()
	query := "SELECT version::text, _mediator.epoch(installation) || '/' || " + momentSQL + " FROM _mediator.state UNION ALL SELECT '', entry FROM (" +
		f.selecting(arg, func() string { return "true" }, verified != nil && *verified == string(r.Since)+f.watchList) + ") f"
	rows, err := member.TextRows(ctx, c.Member.DB, query, args...)
	if isMissing(err) {
		return c.Missing(ctx, f.LogReader)
	}
	if err != nil {
		return polled, c.Member.Wrap(c.Installer.Advise(err))
	}
	into, backlog := f.Collect(r), false
	for _, row := range rows {
		switch {
		case row[0] != "":
			polled.Position, polled.Taken, err = capture.Position(row[1]), time.Now(), trigger.CheckLogVersion(row[0])
		case row[1] == trigger.BacklogEntry:
			backlog = true
		default:
			err = into.Add(row[1])
		}
		if err != nil {
			return polled, c.Member.Wrap(err)
		}
	}
	if backlog {
		if err := c.read(ctx, f, polled.Position, into); err != nil {
			return polled, c.Member.Wrap(c.Installer.Advise(err))
		}
	}
	if polled.Deltas = into.Deltas; capture.ResetOf(polled.Deltas) == nil {
		c.verified.Store(new(string(polled.Position) + f.watchList))
	}
	return polled, nil
}

// isMissing reports whether err says that a schema, table, function or type is missing, or that a
// standby refuses to read the log.
func isMissing(err error) bool {
	return postgres.HasState(err, "3F000", "42P01", "42883", "42704", "0A000")
}

func (c *changeLog) Fence(since capture.Position, wants []capture.Want, a capture.Allowance) capture.Fence {
	return c.fence(since, wants, a)
}

func (c *changeLog) fence(since capture.Position, wants []capture.Want, a capture.Allowance) logFence {
	list := make([]string, len(wants))
	for i, w := range wants {
		list[i] = w.Tag + ":" + w.Fingerprint
		if w.Unread {
			list[i] += ":unread"
		}
	}
	return logFence{trigger.LogReader{Member: c.Member, Wants: wants, Format: imageFormat, Allowed: a}, since, strings.Join(list, ",")}
}

type logFence struct {
	trigger.LogReader
	since     capture.Position
	watchList string
}

func (f logFence) SQL(arg func(value.Value) string) string {
	installation, _, _ := strings.Cut(string(f.since), ".")
	return f.selecting(arg, func() string { return f.columnsTouched(arg) }, strings.Contains(f.watchList, ":"+installation+":"))
}

// selecting writes the query for the entries. The query does nothing if the watches held at the
// position, and the moment is still the same. That shortcut is only for READ COMMITTED: a stricter
// level takes its snapshot before it waits for a TRUNCATE, so it must look.
func (f logFence) selecting(arg func(value.Value) string, thorough func() string, held bool) string {
	text := func(s string) string { return arg(value.OfText(s)) }
	_, polled, _ := strings.Cut(string(f.since), "/")
	if !held {
		polled = ""
	}
	entry, itsRun := f.entrySQL(text), text(runOf(f.since))
	return fmt.Sprintf("SELECT %s AS entry FROM _mediator.entries(%s, %s, %s, %d, %d) e", entry, sinceSQL(text(string(f.since)), itsRun), text(f.watchList),
		thorough(), f.Allowed.Entries, f.Allowed.Bytes) +
		" WHERE " + momentSQL + " <> " + text(polled) + " OR pg_catalog.current_setting('transaction_isolation') <> 'read committed'"
}

// entrySQL writes the entry of e, with only the wanted columns. It reads an image as a row of
// texts, which runs no code of the table's own types.
func (f logFence) entrySQL(text func(string) string) string {
	const whole = "pg_catalog.concat(e.head, e.old_image, e.new_image)"
	tag, cases := fmt.Sprintf("pg_catalog.left(e.head, %d)", trigger.TagLength), ""
	for _, w := range f.Wants {
		if w.Unread || w.Columns == nil {
			continue
		}
		cut := func(image string) string {
			fields := make([]string, len(w.Columns))
			for i, c := range w.Columns {
				fields[i] = fmt.Sprintf("(r.%s).c%d", image, c+1)
			}
			return fmt.Sprintf("CASE WHEN e.%s <> '' THEN ROW(%s)::text END", image, strings.Join(fields, ", "))
		}
		cases += fmt.Sprintf(" WHEN %[1]s THEN (SELECT CASE WHEN o = n THEN %[2]s || '=' ELSE pg_catalog.concat(e.head, o, n) END FROM (SELECT %[3]s, %[4]s"+
			" FROM (SELECT nullif(e.old_image, '')::%[5]s, nullif(e.new_image, '')::%[5]s OFFSET 0) r (old_image, new_image) OFFSET 0) p (o, n))",
			text(w.Tag), tag, cut("old_image"), cut("new_image"), imageType+strconv.Itoa(len(w.Table.Columns)))
	}
	if cases == "" {
		return whole
	}
	return "CASE " + tag + cases + " ELSE " + whole + " END"
}

// columnsTouched writes a test of whether a column may have been altered since the position. Only
// then is the tables' shape worth the time that it takes to check.
func (f logFence) columnsTouched(arg func(value.Value) string) string {
	_, snapshot, _ := strings.Cut(string(f.since), "/")
	xmin, _, _ := strings.Cut(snapshot, ":")
	oldest, err := strconv.ParseUint(xmin, 10, 64)
	var tables []string
	labelled := false
	for _, w := range f.Wants {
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

func isOpaque(c schema.Column) bool { return c.Type.Kind == value.Opaque }
