package write

import (
	"context"

	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
)

// openSource starts the plan that finds what to write. If it reads the target's
// member, it is read whole, so that it sees none of the write.
func (w *Writer) openSource(ctx context.Context, source *plan.Plan) (exec.Iterator, error) {
	if !w.readsFrom(w.job.Member) {
		return w.query.OpenSource(ctx, source)
	}
	if err := w.readyTarget(ctx); err != nil {
		return nil, err
	}
	it, err := w.query.OpenSource(ctx, source)
	if err != nil {
		return nil, err
	}
	return exec.Buffer(it, w.call.Account().For(rowsToWrite))
}

// readyTarget prepares the reads of the target's member.
func (w *Writer) readyTarget(ctx context.Context) (err error) {
	// In the application's transaction, the source reads as any query does.
	if m := w.job.Member; w.session.Conns.Tx == nil {
		tables := w.tablesRead(m)
		var unverified []*schema.Table
		if w.needsOneState() {
			if unverified, err = m.Lock(ctx, w.table.On, tables); err != nil {
				return err
			}
		}
		w.query.ReadOn(m, w.table.On, tables, unverified)
	}
	return w.table.Reserve(ctx)
}

func (w *Writer) readsFrom(m *member.Member) bool {
	return len(w.job.Source.Queries(m)) > 0
}

func (w *Writer) tablesRead(m *member.Member) []*schema.Table {
	return run.TablesOf(w.job.Source.Queries(m))
}

// plainReads counts the reads of the target's member that must see one state.
// One that locks sees the latest rows, as the member's own writes do.
func (w *Writer) plainReads() (n int) {
	for r := range plan.ReadsOf[*plan.MemberRead](w.job.Source) {
		if r.Member == w.job.Member && !r.Locks {
			n++
		}
	}
	return n
}

// needsOneState reports whether the write's own transaction must be repeatable.
func (w *Writer) needsOneState() bool { return w.plainReads() > 1 || w.underPolicy }
