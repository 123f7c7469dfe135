package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner"
)

// explain answers EXPLAIN: one text column, whose first row names the plan.
func (x *execution) explain(ctx context.Context) (outcome, error) {
	if x.statement.outline.Kind != outline.KindQuery && (x.statement.outline.Kind != outline.KindWrite || x.statement.outline.Analyze) {
		return outcome{}, errors.New("EXPLAIN takes a query or a write, and EXPLAIN ANALYZE a query")
	}
	if x.tracker == nil {
		x.tracker = newOwnTracker()
	}
	e := &explanation{}
	if err := e.describe(ctx, x); err != nil {
		return outcome{}, err
	}
	batch := value.NewBatch([]value.Type{value.TextType}, len(e.lines))
	for _, line := range e.lines {
		batch.AppendRow([]value.Value{value.OfText(line)})
	}
	rows, err := firstBatch([]plan.Column{{Name: "plan", Type: value.TextType}}, exec.Batches(batch))
	return outcome{rows: rows}, err
}

type explanation struct {
	query *query
	shown *plan.Plan
	lines []string
}

func (e *explanation) line(depth int, format string, args ...any) {
	e.lines = append(e.lines, strings.Repeat("  ", depth)+fmt.Sprintf(format, args...))
}

func (e *explanation) describe(ctx context.Context, x *execution) error {
	if x.usesSnapshots() {
		return e.copied(ctx, x)
	}
	r, err := x.findRoute(ctx)
	switch {
	case err != nil:
		return err
	case x.statement.outline.Kind == outline.KindQuery && !x.passes(r):
		return e.planned(ctx, x, r)
	}
	return e.sent(ctx, x, r)
}

// copied explains a query on snapshots. Only ANALYZE refreshes them.
func (e *explanation) copied(ctx context.Context, x *execution) (err error) {
	if e.query, err = x.newQuery(true); err != nil {
		return err
	}
	e.query.useZone(ctx)
	cut, err := e.query.cut(ctx, !x.statement.outline.Analyze)
	if err != nil {
		return err
	}
	defer cut.Release()
	if x.statement.outline.Analyze {
		err = e.analyze(ctx, e.query.runCopies)
	} else {
		e.shown, err = e.query.plan(ctx)
	}
	if err != nil {
		return err
	}
	const layout = "2006-01-02 15:04:05.999999Z07:00"
	e.line(0, "%s at the cut %s%s", config.PlanSnapshot, cut.Time.Format(layout), map[bool]string{true: " (weak)"}[x.tracker.report.Weak])
	for _, c := range cut.Copies {
		what := fmt.Sprintf("snapshot %d", c.ID)
		if c.Refresh != "" && x.statement.outline.Analyze {
			what += ", made by " + c.Refresh + " refresh,"
		} else if c.Refresh != "" {
			what = c.Refresh + " refresh to a new snapshot"
		}
		e.line(1, "%s: %s of %s, band %s, distance %s", c.Member, what, c.TakenAt.Format(layout), c.Band, c.Distance)
	}
	e.operators(e.shown.Notes)
	return nil
}

// sent explains a statement that one member runs.
func (e *explanation) sent(ctx context.Context, x *execution, r *route) error {
	if r.sql == "" {
		return e.written(ctx, x, r)
	}
	e.line(0, "%s %s", config.PlanPassthrough, r.member.Name)
	e.line(1, "%s: %s", r.member.Name, r.sql)
	if !x.statement.outline.Analyze {
		return nil
	}
	x.wantRows = true
	out, err := x.passthrough(ctx, r)
	if err != nil {
		return err
	}
	n, err := drain(out.rows)
	e.lines[0] += measured(int(n), time.Since(x.began))
	return err
}

func measured(rows int, elapsed time.Duration) string {
	return fmt.Sprintf("  [%d rows, %s]", rows, elapsed.Round(time.Microsecond))
}

func (e *explanation) planned(ctx context.Context, x *execution, r *route) (err error) {
	if e.query, err = x.newQuery(r.userTables); err != nil {
		return err
	}
	e.query.useZone(ctx)
	if x.statement.outline.Analyze {
		err = e.analyze(ctx, e.query.start)
	} else {
		err = e.foresee(ctx)
	}
	if err != nil {
		return err
	}
	p, notes := e.shown, e.shown.Notes
	switch {
	case e.query.choice == config.PlanEngine:
		e.line(0, "%s %s", config.PlanEngine, trino.Name)
	case p.Index() == nil:
		e.line(0, config.PlanLive)
	default:
		e.line(0, "%s %s (freshness %s)", config.PlanIndex, p.Index().Index.Name, e.query.freshness(p.Index().Index))
	}
	if p.Guess != nil {
		if _, limits := guessLimits(p.Guess, e.query.env); limits != nil {
			e.query.env = withLimit(e.query.env, limits[0])
		}
		notes = append(slices.Clip(notes), "the first read is cut short, and the query runs again with more of it if too few rows are left")
	}
	if e.operators(notes); p.Index() == nil && e.query.choice != config.PlanEngine {
		e.suggest(ctx)
	}
	return nil
}

// suggest adds the join index that would serve the query, if there is one.
func (e *explanation) suggest(ctx context.Context) {
	tree, err := e.query.execution.parse()
	if err != nil {
		return
	}
	req := e.query.execution.session.request(ctx, e.query.execution.statement.outline.Dialect, e.query.execution.began.Add(-catalog.MaxAge))
	req.Args, req.Arrays, req.Memory, req.Indexes = e.query.types, e.query.execution.arrays, e.query.execution.account(), e.query.execution.session.engine.indexDefinitions()
	if text := planner.Suggest(req, tree.(*syntax.Query)); text != "" {
		e.line(0, "suggestion: %s", text)
	}
}

func (e *explanation) operators(notes []string) {
	e.node(e.shown.Root, 1)
	notes = slices.Concat(notes, apartNotes(e.shown))
	if reason := e.query.execution.tracker.report.Fallback; reason != "" {
		notes = append(notes, reason)
	}
	for _, note := range notes {
		e.line(0, "note: %s", note)
	}
}

// foresee finds the plan that would run now.
func (e *explanation) foresee(ctx context.Context) (err error) {
	if e.shown, err = e.query.choose(ctx); err != nil {
		return err
	}
	if g := e.shown.Guess; g != nil {
		if _, limits := guessLimits(g, e.query.env); limits == nil {
			e.shown = g.Otherwise
		}
	}
	if e.shown.Index() == nil || e.query.choice == config.PlanIndex {
		return nil
	}
	for _, s := range e.query.execution.session.engine.indexes.Status() {
		if s.Name == e.shown.Index().Index.Name && s.State != indexdef.Ready {
			e.query.giveWay(fmt.Sprintf("join index %s matches, but its state is %s", s.Name, s.State))
			return e.foresee(ctx)
		}
	}
	return nil
}

func (e *explanation) analyze(ctx context.Context, start func(context.Context) (*plan.Plan, exec.Iterator, error)) error {
	e.query.stats = &exec.Stats{}
	p, it, err := start(ctx)
	if err != nil {
		return err
	}
	rows, err := firstBatch(p.Columns, it)
	if err == nil {
		_, err = drain(rows)
	}
	e.shown = p
	return err
}

func (e *explanation) node(n exec.Node, depth int) {
	at := len(e.lines)
	if scan, ok := n.(*exec.Scan); ok {
		e.read(e.shown.Reads[scan.Slot], depth)
	} else if label := e.shown.Labels[n]; label != "" {
		e.line(depth, "%s", label)
		depth++
	}
	if e.query.stats != nil && len(e.lines) > at {
		e.lines[at] += measured(e.query.stats.Of(n))
	}
	for _, in := range n.Inputs() {
		e.node(in, depth)
	}
}

func (e *explanation) read(read plan.Read, depth int) {
	switch r := read.(type) {
	case *plan.MemberRead:
		e.line(depth, "%s: %s", r.Member.Name, r.Query.SQL(e.query.env))
	case *plan.Copy:
		how := ""
		if len(r.Keys)+len(r.Ranges) > 0 {
			how = ", by index"
		}
		e.line(depth, "copy of %s.%s%s", r.Table.Member, r.Table.Name, how)
	case *plan.TrinoRead:
		e.line(depth, "%s: %s", trino.Name, r.Query.SQL)
	case *plan.OwnRead:
		e.line(depth, "%s.%s", ownSchema, r.Table.Name)
	case *plan.IndexRead:
		e.line(depth, "tuples of %s", r.Scan.Index.Name)
		e.indexScan(r.Scan, depth+1)
	}
}

func (e *explanation) indexScan(scan *indexdef.Scan, depth int) {
	format := func(cond *expr.Expr, r indexdef.Relation, columns []int) string {
		return cond.Format(func(at int) string { return r.Table.Name + "." + r.Table.Columns[columns[at]].Name })
	}
	for i, a := range scan.Access {
		if r := scan.Index.Relations[i]; a.Stored != nil {
			e.line(depth, "narrow in the index by %s", format(a.Stored, r, r.Stored))
		}
	}
	for i, a := range scan.Access {
		if a.First {
			e.line(depth, "narrow by the scrubbed rows of %s", e.fetch(scan, i))
		}
	}
	if t := scan.Top; t != nil {
		r := scan.Index.Relations[t.Relation]
		end := map[bool]string{false: "first", true: "last"}[t.Desc]
		e.line(depth, "keep the %s %s by %s.%s", end, t.Count.Format(nil), r.Table.Name, r.Table.Columns[r.Stored[0]].Name)
	}
	for i, a := range scan.Access {
		if a.Fetch != nil && !a.First {
			e.line(depth, "fetch and scrub %s", e.fetch(scan, i))
		}
		if a.Residual != nil {
			e.line(depth, "filter %s", format(a.Residual, scan.Index.Relations[i], a.Fetch.Columns))
		}
	}
}

func (e *explanation) fetch(scan *indexdef.Scan, relation int) string {
	return scan.Index.Relations[relation].Member.Name + ": " + e.query.execution.session.engine.indexes.SQL(scan, relation, e.query.env)
}
