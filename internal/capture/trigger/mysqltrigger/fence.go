package mysqltrigger

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

// No query shows cheaply that a table and its triggers are as they were. But any
// DDL makes the server read the table's definition again, and it counts those
// reads. A fence that finds a new count puts doubtMark before its entries, and
// the fingerprints are then checked.
const (
	statusTable   = "/*M! information_schema.global_status */ /*!80000 performance_schema.global_status */"
	isDefinitions = "g.variable_name = 'Opened_table_definitions'"
	doubtMark     = "?"
)

type logFence struct {
	trigger.LogReader
	since capture.Position
	log   *changeLog
}

// SQL is a join, not a union, which the server would copy to a temporary table. It
// gives a row for each of the log's, so that the read's limit bounds its work.
func (f logFence) SQL(arg func(value.Value) string) string {
	_, batch := trigger.ParseCounted(f.since)
	sure, status := func() string { return "TRUE" }, ""
	if !f.Member.TrustPolls {
		checked := value.OfInt(f.checked())
		sure = func() string { return "(CAST(g.variable_value AS SIGNED) <=> " + arg(checked) + ")" }
		status = " LEFT JOIN " + statusTable + " g ON " + isDefinitions
	}
	return fmt.Sprintf("SELECT IF(%s, IF(l.id IS NULL, '%s', IFNULL(CONCAT(LEFT('%[2]s', NOT %[3]s), %[4]s), CONCAT(l.tag, 'X'))), '%[5]s') AS entry"+
		" FROM _mediator_state s%s LEFT JOIN _mediator_log l FORCE INDEX (batch) ON l.batch > %s WHERE s.k = 1 AND (l.id IS NOT NULL OR NOT %s OR NOT %s)",
		f.leadsOn(arg), doubtMark, sure(), entrySQL(f.Wants, f.Allowed.EntryBytes()), trigger.LostEntry, status, arg(value.OfInt(batch)), f.leadsOn(arg), sure())
}

// leadsOn writes a test, on the state row s, that the log still continues from the position. A
// member that has gone back to an earlier state lacks the position's batch, since batch numbers are
// random.
func (f logFence) leadsOn(arg func(value.Value) string) string {
	identity, batch := trigger.ParseCounted(f.since)
	n := func() string { return arg(value.OfInt(batch)) }
	return fmt.Sprintf("(s.installation = %s AND (%s IN (s.pruned, s.head) OR %s > s.pruned"+
		" AND EXISTS (SELECT 1 FROM _mediator_log b FORCE INDEX (batch) WHERE b.batch = %s)))", arg(value.OfText(identity)), n(), n(), n())
}

// checked returns a count of opened definitions at which all the watches held. No server's count is
// ever 0.
func (f logFence) checked() int64 {
	least := int64(1<<63 - 1)
	for _, w := range f.Wants {
		least = min(least, w.Checked.Load())
	}
	return least
}

func doubted(entry string) bool { return strings.HasPrefix(entry, doubtMark) }

func unmarked(entries []string) []string {
	if !slices.ContainsFunc(entries, doubted) {
		return entries
	}
	var plain []string
	for _, entry := range entries {
		if entry = strings.TrimPrefix(entry, doubtMark); !trigger.IsVoid(entry) {
			plain = append(plain, entry)
		}
	}
	return plain
}

func (f logFence) Confirm(ctx context.Context, entries []string) ([]string, error) {
	if !slices.ContainsFunc(entries, doubted) {
		return entries, nil
	}
	// The count is read first, so that it covers no DDL that the fingerprints lack.
	counts, err := member.TextColumn(ctx, f.Member.DB, "SELECT variable_value FROM "+statusTable+" g WHERE "+isDefinitions)
	if err != nil {
		return nil, f.Member.Wrap(err)
	}
	// A server that gives no count is doubted every time.
	count, _ := strconv.ParseInt(strings.Join(counts, " "), 10, 64)
	identity, _ := trigger.ParseCounted(f.since)
	altered, err := f.log.recheck(ctx, f.Member.DB, identity, f.Watches(), count)
	entries = unmarked(entries)
	for _, w := range altered {
		entries = append(entries, w.Tag+"A")
	}
	return entries, f.Member.Wrap(err)
}

// recheck returns the watches whose fingerprints no longer hold. It records that the others hold at
// count, which must have been read before.
func (c *changeLog) recheck(ctx context.Context, q member.Querier, identity string, watches []*capture.Watch, count int64) (altered []*capture.Watch, _ error) {
	now, err := c.installer.rewatch(ctx, q, identity, watches)
	if err != nil {
		return nil, err
	}
	for i, w := range watches {
		if now[i].Fingerprint == w.Fingerprint {
			w.Checked.Store(count)
		} else {
			w.Checked.Store(0)
			altered = append(altered, w)
		}
	}
	return altered, nil
}

func (f logFence) Deltas(entries []string, focus *capture.Focus) ([]capture.Delta, error) {
	entries = unmarked(entries)
	if slices.ContainsFunc(entries, isOfCascade) {
		entries = settle(entries)
	}
	return f.LogReader.Deltas(entries, focus)
}
