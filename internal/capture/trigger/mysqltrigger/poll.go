package mysqltrigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
)

const (
	// crowdedRows is how many uncommitted rows make the log slow to read.
	crowdedRows = 4096
	// lockedPause is how long polls open no table after one was locked or missing.
	lockedPause = 5 * time.Second
)

// lastPoll is what a poll leaves for the next.
type lastPoll struct {
	mu    sync.Mutex
	state pollState
}

type pollState struct {
	// busy is set if the poll had rows to seal.
	busy bool
	// usual is how long it takes to reach a position while the log is not crowded.
	usual time.Duration
	// procedure is when MariaDB's procedure was created, and started is when the server started, as
	// of the last check of the fingerprints.
	procedure string
	started   time.Time
	lockedAt  time.Time
}

func (c *changeLog) Poll(ctx context.Context, r capture.Reading) (capture.Polled, error) {
	c.installer.polling.Add(1)
	defer c.installer.polling.Add(-1)
	f := c.fence(r.Since, r.Wants, capture.Allowance{})
	polled, err := c.poll(ctx, f, f.Collect(r))
	if isMissing(err) {
		return c.Missing(ctx, f.LogReader)
	}
	return polled, c.Member.Wrap(c.installer.Advise(err))
}

func isMissing(err error) bool {
	return mysql.HasNumber(err, mysql.ErrNoSuchTable) || errors.Is(err, errNoState)
}

// poll sends only one statement while nothing changes, apart from what checkPrimary needs.
func (c *changeLog) poll(ctx context.Context, f logFence, into *trigger.Collector) (polled capture.Polled, _ error) {
	conn, err := c.Member.DB.Conn(ctx)
	if err != nil {
		return polled, err
	}
	defer conn.Close()
	if err := c.Member.CheckSettings(ctx, conn); err != nil {
		return polled, err
	}
	c.last.mu.Lock()
	p := &poll{log: c, q: conn, watches: f.Watches(), state: c.last.state}
	c.last.mu.Unlock()
	defer func() {
		c.last.mu.Lock()
		defer c.last.mu.Unlock()
		c.last.state = p.state
	}()
	began := time.Now()
	end, err := p.reachEnd(ctx, into)
	if err != nil {
		return polled, err
	}
	polled = capture.Polled{Position: trigger.CountedPosition(end.identity, end.head), Taken: end.taken}
	if polled.Crowded, err = p.crowded(ctx, end.taken.Sub(began)); err != nil {
		return polled, err
	}
	if f.since != "" && f.since != polled.Position {
		if err := c.read(ctx, conn, f, end.head, into); err != nil {
			return polled, err
		}
	}
	altered, err := p.altered(ctx, end.identity)
	polled.Deltas = into.Deltas
	for i, w := range p.watches {
		if slices.Contains(altered, w) {
			polled.Deltas[i] = f.Altered(w)
		}
	}
	return polled, err
}

// poll is one call of Poll.
type poll struct {
	log     *changeLog
	state   pollState
	q       member.Querier
	watches []*capture.Watch
	// signs are the cells of signsSQL, if they were read no earlier than the position.
	signs []string
}

// reachEnd returns a batch that holds every commit made before the call. It writes
// nothing unless there are committed rows to seal.
func (p *poll) reachEnd(ctx context.Context, into *trigger.Collector) (end sealed, _ error) {
	const state = "version, installation, head, " + hasUnsealed + ", " + replicaSignSQL
	var row []string
	var err error
	if !p.state.busy {
		if row, err = p.withSigns(ctx, state); err != nil {
			return end, err
		}
	}
	if row == nil {
		rows, err := member.TextRows(ctx, p.q, unguarded("SELECT")+state+" FROM _mediator_state WHERE k = 1")
		if err != nil {
			return end, err
		}
		if len(rows) == 0 {
			return end, errNoState
		}
		row = rows[0]
	}
	end = sealed{identity: row[1], taken: time.Now()}
	if err := errors.Join(trigger.CheckLogVersion(row[0]), p.log.installer.checkPrimary(ctx, p.q, row[4])); err != nil {
		return end, err
	}
	if p.state.busy = row[3] != "0"; p.state.busy {
		p.signs = nil
		return p.log.installer.seal(ctx, p.q, into.NoteRows)
	}
	end.head, err = strconv.ParseInt(row[2], 10, 64)
	return end, err
}

// signsSQL selects the signs of DDL: the count that fences go by, the server's uptime, and when
// MariaDB's procedure was created. The count moves only as an altered table is opened, so the
// statement opens them all.
func (p *poll) signsSQL() string {
	opens := []string{"NULL"}
	for _, w := range p.watches {
		for _, name := range append([]string{w.Table.Name}, w.Ancestors...) {
			opens = append(opens, "(SELECT 1 FROM "+mysql.Quote(name)+" WHERE FALSE)")
		}
	}
	return "(SELECT GROUP_CONCAT(g.variable_value ORDER BY g.variable_name) FROM " + statusTable + " g WHERE " + isDefinitions + " OR g.variable_name = 'Uptime')," +
		" CONCAT('' /*M! , (SELECT UNIX_TIMESTAMP(created) FROM " + writeProcedure + ") */), COALESCE(" + strings.Join(opens, ", ") + ", 0)"
}

// withSigns selects some cells of the state beside the signs. It returns nil if the signs cannot be
// read, as while a table is locked.
func (p *poll) withSigns(ctx context.Context, cells string) ([]string, error) {
	if time.Since(p.state.lockedAt) < lockedPause {
		return nil, nil
	}
	const impatient = "/*M! SET STATEMENT lock_wait_timeout=0, sql_big_selects=1 FOR */ SELECT /*+ SET_VAR(lock_wait_timeout=1) SET_VAR(sql_big_selects=1) */ "
	rows, err := member.TextRows(ctx, p.q, impatient+cells+", "+p.signsSQL()+" FROM _mediator_state WHERE k = 1")
	if mysql.ErrorNumber(err) != 0 && ctx.Err() == nil {
		p.state.lockedAt = time.Now()
		return nil, nil
	}
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	p.signs = rows[0][len(rows[0])-3:]
	return rows[0], nil
}

// altered returns the watches whose fingerprints no longer hold. It reads those only
// if the signs have changed.
func (p *poll) altered(ctx context.Context, identity string) ([]*capture.Watch, error) {
	if p.signs == nil {
		if _, err := p.withSigns(ctx, "k"); err != nil {
			return nil, err
		}
	}
	var count, uptime int64
	procedure, doubted := "", p.watches
	if p.signs != nil {
		_, _ = fmt.Sscanf(p.signs[0], "%d,%d", &count, &uptime) // A server that gives no count is doubted every time.
		procedure = p.signs[1]
	}
	// A restart begins the count anew. The age is in whole seconds.
	started := time.Now().Add(-time.Duration(uptime) * time.Second)
	if count != 0 && procedure == p.state.procedure && started.Sub(p.state.started).Abs() < 2*time.Second {
		doubted = slices.DeleteFunc(slices.Clone(doubted), func(w *capture.Watch) bool { return w.Checked.Load() == count })
	}
	altered, err := p.log.recheck(ctx, p.q, identity, doubted, count)
	if err == nil && len(doubted) == len(p.watches) {
		p.state.procedure, p.state.started = procedure, started
	}
	return altered, err
}

// crowded looks for a large open transaction, if reaching the position took long enough to hint at
// one.
func (p *poll) crowded(ctx context.Context, took time.Duration) (bool, error) {
	if took < 2*p.state.usual+5*time.Millisecond {
		p.state.usual = min(p.state.usual, took)
		return false, nil
	}
	var rows [][]string
	err := transact(ctx, p.q, "READ UNCOMMITTED", func() (err error) {
		rows, err = member.TextRows(ctx, p.q, unguarded("SELECT")+fmt.Sprintf("id FROM _mediator_log FORCE INDEX (batch) WHERE batch = %s LIMIT 1 OFFSET %d", unsealed, crowdedRows))
		return err
	})
	if len(rows) == 0 {
		p.state.usual = took
	}
	return len(rows) > 0, err
}

func (c *changeLog) Read(ctx context.Context, r capture.Reading, until capture.Position) ([]capture.Delta, error) {
	f := c.fence(r.Since, r.Wants, capture.Allowance{})
	into := f.Collect(r)
	_, last := trigger.ParseCounted(until)
	err := c.read(ctx, c.Member.DB, f, last, into)
	if isMissing(err) {
		return f.Lost(), nil
	}
	return into.Deltas, c.Member.Wrap(c.installer.Advise(err))
}

// read takes the entries up to a batch. Each piece checks the position, since a prune
// may come between them.
func (c *changeLog) read(ctx context.Context, q member.Querier, f logFence, last int64, into *trigger.Collector) error {
	leadsOn := "(SELECT " + f.leadsOn(inlineValue) + " FROM _mediator_state s WHERE s.k = 1)"
	entries := fmt.Sprintf("IF(%s, IFNULL(LEFT(%s, %d), CONCAT(l.tag, 'X')), '%s')", leadsOn, entrySQL(f.Wants, 0), into.EntryRoom()+1, trigger.LostEntry)
	var id uint64
	var entry string
	var cascades []string
	add := func() error {
		if !isOfCascade(entry) || len(entry) > into.EntryRoom() {
			return into.Add(entry)
		}
		cascades = append(cascades, entry)
		return into.Hold(entry)
	}
	_, batch := trigger.ParseCounted(f.since)
	done, n, within := 0, 0, false
	err := c.ReadPace.Run(func(rows int) (_ bool, err error) {
		n = 0
		if !into.Reads() {
			return false, nil
		}
		// The rest of a batch is read apart. In one statement with later ones, MariaDB would sort it all for each piece.
		rest := fmt.Sprintf("l.batch > %d AND l.batch <= %d ORDER BY l.batch, l.id", batch, last)
		if within {
			rest = fmt.Sprintf("l.batch = %d AND l.id > %d ORDER BY l.id", batch, id)
		}
		into.NoteRows(done)
		n, err = member.ScanEach(ctx, q, unguarded("SELECT")+fmt.Sprintf("l.batch, l.id, %s FROM _mediator_log l FORCE INDEX (batch) WHERE %s LIMIT %d", entries, rest, rows),
			nil, []any{&batch, &id, &entry}, add)
		more := n == rows || within && batch < last
		done, within = done+n, n == rows
		return more, err
	})
	if err == nil && n == 0 {
		_, err = member.ScanEach(ctx, q, fmt.Sprintf("SELECT IF(%s, '', '%s')", leadsOn, trigger.LostEntry), nil, []any{&entry}, add)
	}
	if err != nil {
		return err
	}
	return into.AddAll(settle(cascades))
}
