package pgtrigger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

func (c *changeLog) Read(ctx context.Context, r capture.Reading, until capture.Position) ([]capture.Delta, error) {
	f := c.fence(r.Since, r.Wants, capture.Allowance{})
	into := f.Collect(r)
	err := c.read(ctx, f, until, into)
	if isMissing(err) {
		return f.Lost(), nil
	}
	return into.Deltas, c.Member.Wrap(c.Installer.Advise(err))
}

// read takes the entries up to a position through a cursor, since the rows of one transaction have
// no key to go on from. The server's statement timeout applies to each FETCH by itself.
func (c *changeLog) read(ctx context.Context, f logFence, until capture.Position, into *trigger.Collector) error {
	into.NotePiece()
	tx, err := c.Member.DB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	var entry string
	targets, add := []any{&entry}, func() error { return into.Add(entry) }
	f.Allowed = capture.Allowance{}
	checks := f.selecting(func(v value.Value) string { return pq.QuoteLiteral(v.Str) }, func() string { return "true" }, false)
	if _, err := member.ScanEach(ctx, tx, checks, nil, targets, add); err != nil {
		return err
	}
	lows, highs := endedBetween(snapshotOf(f.since), snapshotOf(until))
	if len(lows) == 0 || !into.Reads() {
		return nil
	}
	var tags []string
	for i, w := range f.Wants {
		if !w.Unread && into.Deltas[i].Reset == nil {
			tags = append(tags, pq.QuoteLiteral(w.Tag))
		}
	}
	// Other tables' rows come as empty entries, so that no FETCH passes over many.
	err = member.ExecAll(ctx, tx, fmt.Sprintf(`SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;
		DECLARE backlog NO SCROLL CURSOR FOR SELECT CASE WHEN e.tag IN (%s) THEN pg_catalog.left(%s, %d) ELSE '' END
		FROM unnest('{%s}'::xid8[], '{%s}'::xid8[]) x (low, high), LATERAL (
			SELECT tag, pg_catalog.concat(tag, op), o, n FROM _mediator.log WHERE xid >= low AND xid < high OFFSET 0) e (tag, head, old_image, new_image)`,
		strings.Join(tags, ", "), f.entrySQL(pq.QuoteLiteral), into.EntryRoom()+1, strings.Join(lows, ","), strings.Join(highs, ",")))
	if err != nil {
		return err
	}
	// The backlog may be a few very large rows, so the first piece is small.
	const first = 4
	return c.ReadPace.RunFrom(first, func(rows int) (bool, error) {
		into.NotePiece()
		n, err := member.ScanEach(ctx, tx, fmt.Sprintf("FETCH %d FROM backlog", rows), nil, targets, add)
		return n == rows && into.Reads(), err
	})
}

// snapshot sees the transactions before xmax, except the open ones.
type snapshot struct {
	xmax uint64
	open []uint64
}

// snapshotOf reads a position that the server has accepted.
func snapshotOf(p capture.Position) (s snapshot) {
	_, rest, _ := strings.Cut(string(p), "/")
	text, _, _ := strings.Cut(rest, "/")
	for i, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ':' || r == ',' }) {
		switch xid, _ := strconv.ParseUint(field, 10, 64); i {
		case 0:
		case 1:
			s.xmax = xid
		default:
			s.open = append(s.open, xid)
		}
	}
	slices.Sort(s.open)
	return s
}

// endedBetween lists the transactions that to sees and from does not, as ranges that exclude their
// high ends.
func endedBetween(from, to snapshot) (lows, highs []string) {
	add := func(low, high uint64) {
		if low < high {
			lows, highs = append(lows, strconv.FormatUint(low, 10)), append(highs, strconv.FormatUint(high, 10))
		}
	}
	for _, xid := range from.open {
		if xid < to.xmax && !slices.Contains(to.open, xid) {
			add(xid, xid+1)
		}
	}
	low := from.xmax
	for _, xid := range to.open {
		add(low, xid)
		low = max(low, xid+1)
	}
	add(low, to.xmax)
	return lows, highs
}
