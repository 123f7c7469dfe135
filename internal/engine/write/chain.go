package write

import (
	"context"
	"database/sql/driver"
	"errors"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/owntables"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// chain is one run of a statement that has writes inside WITH. Its parts run in turn, in one
// transaction. A read that could see an earlier part's write is made before any write.
type chain struct {
	// whole stands for all parts, to take their connections and to begin their transaction.
	whole *Writer
	// links are the parts in the order in which they run, and main is one of them.
	links []*link
	main  *link
}

// link is a part of a chain.
type link struct {
	plan.Part
	// ties is set on a write once they are needed.
	ties *dml.Ties
	// rows and count are what it gave.
	rows  *value.Batch
	count int64
}

func newChain(whole *Writer, parts []plan.Part) *chain {
	c := &chain{whole: whole}
	all := &plan.Write{Source: &plan.Plan{}}
	for _, part := range parts {
		c.links = append(c.links, &link{Part: part})
		all.Source.Reads = append(all.Source.Reads, part.Reads()...)
		if part.Write == nil {
			continue
		}
		t := *part.Write.Table
		if all.Table == nil || t.Writing.Irrevocable {
			all.Member, all.Table = part.Write.Member, &t
		}
		all.Table.Writing.Deferrable = all.Table.Writing.Deferrable || t.Writing.Deferrable
		whole.underPolicy = whole.underPolicy || deletesUnderPolicy(part.Write)
	}
	whole.setJob(all)
	c.main = c.links[len(c.links)-1]
	c.putInOrder()
	return c
}

// putInOrder leaves the parts as they are written, unless two write one table. Its keys may
// then tell the order, so that is PostgreSQL's: a part runs when it is first read, and those
// that nothing reads run at the end, the last one first.
func (c *chain) putInOrder() {
	if !slices.ContainsFunc(c.links, c.sharesTable) {
		return
	}
	var ordered []*link
	var visit func(*link)
	visit = func(l *link) {
		if slices.Contains(ordered, l) {
			return
		}
		for _, read := range l.Reads() {
			if from := c.giverOf(read); from != nil {
				visit(from)
			}
		}
		ordered = append(ordered, l)
	}
	for _, l := range slices.Backward(c.links) {
		visit(l)
	}
	c.links = ordered
}

func (l *link) writes(t schema.TableName) bool { return l.Write != nil && l.Write.Table.Is(t) }

// sharesTable reports whether l and another part write the same table.
func (c *chain) sharesTable(l *link) bool {
	return l.Write != nil && slices.ContainsFunc(c.links, func(other *link) bool { return other != l && other.writes(l.Write.Table.TableName) })
}

// giverOf returns the part whose rows are read, or nil.
func (c *chain) giverOf(read plan.Read) *link {
	own, ok := read.(*plan.OwnRead)
	for _, l := range c.links {
		if ok && l.Rows != nil && l.Rows == own.Table {
			return l
		}
	}
	return nil
}

// Run implements Job.
func (c *chain) Run(ctx context.Context, session Session, caller Caller, wantRows bool) (result.Rows, driver.Result, error) {
	w := c.whole
	done, err := w.begin(ctx, session, caller)
	if err != nil {
		return nil, nil, err
	}
	defer done()
	if err := w.atomically(ctx, func() error { return c.runAll(ctx) }); err != nil {
		return nil, nil, err
	}
	if !wantRows || c.main.Columns() == nil {
		return nil, driver.RowsAffected(c.main.count), nil
	}
	rows, err := w.query.Deliver(c.main.Columns(), exec.Batches(c.main.rows))
	return rows, nil, err
}

func (c *chain) runAll(ctx context.Context) error {
	if err := c.whole.readyTarget(ctx); err != nil {
		return err
	}
	if err := c.checkOrder(ctx); err != nil {
		return err
	}
	given := owntables.Given{}
	ctx = owntables.WithGiven(ctx, given)
	sources := make([]*plan.Plan, len(c.links))
	for i := range c.links {
		var err error
		if sources[i], err = c.readAhead(ctx, i, given); err != nil {
			return err
		}
	}

	changed := changedRows{}
	for i, l := range c.links {
		for read := range plan.ReadsOf[*plan.OwnRead](sources[i]) {
			if from := c.giverOf(read); from != nil && from.rows != nil {
				given[read] = from.rows.Pick(read.Columns)
			} else if from != nil {
				given[read] = nil
			}
		}
		if err := c.runLink(ctx, l, sources[i], changed); err != nil {
			return err
		}
	}
	return nil
}

var errCorrelatedAfterWrite = errors.New("a correlated subquery that only its member can run is not supported " +
	"after a write to that member inside WITH, since it would see the write")

// readAhead makes those reads of the i-th part that the writes before it could affect. Their
// keys are not known yet, so they go without. It returns a plan that takes their rows from given.
func (c *chain) readAhead(ctx context.Context, i int, given owntables.Given) (*plan.Plan, error) {
	l := c.links[i]
	if l.Source() == nil {
		return nil, nil
	}
	source := *l.Source()
	source.Reads = slices.Clone(source.Reads)
	for slot, read := range source.Reads {
		r, ok := read.(*plan.MemberRead)
		if !ok || r.Member != c.whole.job.Member {
			continue
		}
		affected, err := c.affects(ctx, c.links[:i], l, r)
		if err != nil {
			return nil, err
		}
		if !affected {
			continue
		}
		if r.Query.Correlated() {
			return nil, errCorrelatedAfterWrite
		}
		own := &plan.OwnRead{}
		if given[own], err = c.collect(ctx, &plan.Plan{Root: &exec.Scan{}, Reads: []plan.Read{r}}); err != nil {
			return nil, err
		}
		source.Reads[slot] = own
	}
	return &source, nil
}

// affects reports whether one of the earlier parts may change what l gets from a read.
func (c *chain) affects(ctx context.Context, earlier []*link, l *link, read *plan.MemberRead) (bool, error) {
	tables := read.Query.Tables()

	// A subquery that the member runs whole may call a function that reads any table.
	escaped := read.Query.HasSubquery(func(*schema.Subquery) bool { return true })
	for _, e := range earlier {
		if e.Write == nil {
			continue
		}
		if escaped || slices.ContainsFunc(tables, func(t *schema.Table) bool {
			return e.writes(t.TableName) || t.View || t.Restricted || t.Unversioned || t.HasComputed()
		}) {
			return true, nil
		}

		// checkOrder has refused what would reach the rows that l locks to write them.
		if read.Locks && len(tables) == 1 && l.writes(tables[0].TableName) {
			continue
		}
		if reaches, err := c.reachesOthers(ctx, e); reaches || err != nil {
			return reaches, err
		}
	}
	return false, nil
}

// collect runs a query to its end.
func (c *chain) collect(ctx context.Context, p *plan.Plan) (*value.Batch, error) {
	it, err := c.whole.query.OpenSource(ctx, p)
	if err != nil {
		return nil, err
	}
	return exec.Collect(it, c.whole.call.Account().For("the rows of a statement that writes inside WITH"))
}

func (c *chain) runLink(ctx context.Context, l *link, source *plan.Plan, changed changedRows) (err error) {
	if l.Write == nil {
		l.count = 0
		if l.rows, err = c.collect(ctx, source); l.rows != nil {
			l.count = int64(l.rows.N)
		}
		return err
	}

	job := *l.Write
	job.Source = source
	w := c.writerOf(&job)
	if c.sharesTable(l) {
		w.changed = changed
	}
	work, _, err := w.prepare()
	if err != nil {
		return err
	}
	if err := work(ctx); err != nil {
		return err
	}
	l.count = w.tally.count
	if l.rows, err = w.returning(); l.rows == nil || err != nil {
		return err
	}
	return w.call.Account().Grow(rowsToWrite, l.rows.Bytes())
}

// writerOf returns the Writer of one part, on the connection of the whole.
func (c *chain) writerOf(job *plan.Write) *Writer {
	w := &Writer{call: c.whole.call, query: c.whole.query, session: c.whole.session, caller: c.whole.caller}
	w.setJob(job)
	w.table.On = c.whole.table.On
	return w
}

// Explain implements Job.
func (c *chain) Explain() (lines run.Lines, _ error) {
	lines.Add(0, config.PlanLive)
	for _, l := range c.links {
		if l == c.main {
			lines.Add(1, "the main statement")
		} else {
			lines.Add(1, "WITH %s", l.Rows.Name)
		}
		if l.Write == nil {
			lines = append(lines, c.whole.query.ExplainSource(l.Query, 2)...)
		} else if err := c.writerOf(l.Write).describe(&lines, 2); err != nil {
			return nil, err
		}
	}
	return lines, nil
}
