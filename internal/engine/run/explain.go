package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/owntables"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/planner"
)

// Lines is the text of an EXPLAIN. Its first line names the plan.
type Lines []string

// Add appends a line that is indented to a depth.
func (l *Lines) Add(depth int, format string, args ...any) {
	*l = append(*l, strings.Repeat("  ", depth)+fmt.Sprintf(format, args...))
}

// Measured returns what EXPLAIN ANALYZE adds to a line.
func Measured(rows int, elapsed time.Duration) string {
	return fmt.Sprintf("  [%d rows, %s]", rows, elapsed.Round(time.Microsecond))
}

// explanation collects the lines for one plan.
type explanation struct {
	query *Query
	shown *plan.Plan
	lines Lines
	// shared lists the slots of the CTEs whose operators have been shown.
	shared []int
}

// Explain describes what Query would do. The call must have a tracker.
func (r *Runner) Explain(ctx context.Context, c *Call, userTables bool) (Lines, error) {
	return r.explain(ctx, c, userTables, (*explanation).planned)
}

// ExplainSnapshots describes what FromSnapshots would do. Only ANALYZE refreshes
// snapshots. The call must have a tracker.
func (r *Runner) ExplainSnapshots(ctx context.Context, c *Call) (Lines, error) {
	return r.explain(ctx, c, true, (*explanation).onSnapshots)
}

func (r *Runner) explain(ctx context.Context, c *Call, userTables bool, describe func(*explanation, context.Context) error) (Lines, error) {
	q, err := r.newQuery(c, userTables)
	if err != nil {
		return nil, err
	}
	q.useZone(ctx)
	e := &explanation{query: q}
	err = describe(e, ctx)
	return e.lines, err
}

// ExplainSource describes the plan that finds what to write, at a depth of indentation.
func (q *Query) ExplainSource(source *plan.Plan, depth int) Lines {
	e := &explanation{query: q, shown: source}
	e.node(source.Root, depth)
	for _, note := range slices.Concat(source.Notes, apartNotes(source)) {
		e.lines.Add(0, "note: %s", note)
	}
	return e.lines
}

func (e *explanation) onSnapshots(ctx context.Context) error {
	call := e.query.call
	cut, err := e.query.cut(ctx, !call.Outline.Analyze)
	if err != nil {
		return err
	}
	defer cut.Release()
	if call.Outline.Analyze {
		err = e.analyze(ctx, e.query.runOnSnapshots)
	} else {
		e.shown, err = e.query.plan(ctx)
	}
	if err != nil {
		return err
	}
	weak := ""
	if call.Tracker.Report().Weak {
		weak = " (weak)"
	}
	const layout = "2006-01-02 15:04:05.999999Z07:00"
	e.lines.Add(0, "%s at the cut %s%s", config.PlanSnapshot, cut.Time.Format(layout), weak)
	for _, c := range cut.Copies {
		what := fmt.Sprintf("snapshot %d", c.ID)
		if c.Refresh != "" && call.Outline.Analyze {
			what += ", made by " + c.Refresh + " refresh,"
		} else if c.Refresh != "" {
			what = c.Refresh + " refresh to a new snapshot"
		}
		e.lines.Add(1, "%s: %s of %s, band %s, distance %s", c.Member, what, c.TakenAt.Format(layout), c.Band, c.Distance)
	}
	e.operators(e.shown.Notes)
	return nil
}

func (e *explanation) planned(ctx context.Context) (err error) {
	if e.query.call.Outline.Analyze {
		err = e.analyze(ctx, e.query.start)
	} else {
		err = e.predict(ctx)
	}
	if err != nil {
		return err
	}
	p, notes := e.shown, e.shown.Notes
	switch {
	case e.query.choice == config.PlanEngine:
		e.lines.Add(0, "%s %s", config.PlanEngine, trino.Name)
	case p.Index() == nil:
		e.lines.Add(0, config.PlanLive)
	default:
		e.lines.Add(0, "%s %s (freshness %s)", config.PlanIndex, p.Index().Index.Name, e.query.freshness(p.Index().Index))
	}
	if p.Guess != nil {
		if _, limits := guessLimits(p.Guess, e.query.env); limits != nil {
			e.query.env = withLimit(e.query.env, limits[0])
		}
		notes = append(slices.Clip(notes), "the first read is cut short, and the query runs again with more of it if too few rows are left")
	}
	e.operators(notes)
	if p.Index() == nil && e.query.choice != config.PlanEngine {
		e.suggest(ctx)
	}
	return nil
}

// suggest adds the join index that would serve the query, if there is one.
func (e *explanation) suggest(ctx context.Context) {
	tree, err := e.query.call.Parse()
	if err != nil {
		return
	}
	req := e.query.runner.Resolver.Request(ctx, e.query.call.Outline.Dialect, e.query.call.Began.Add(-catalog.MaxAge))
	req.Args, req.Arrays = e.query.types, e.query.arrays
	req.Memory = e.query.call.Account()
	req.Indexes = e.query.runner.Registry.Indexes.Bound()
	if text := planner.Suggest(req, tree.(*syntax.Query)); text != "" {
		e.lines.Add(0, "suggestion: %s", text)
	}
}

func (e *explanation) operators(notes []string) {
	e.node(e.shown.Root, 1)
	notes = slices.Concat(notes, apartNotes(e.shown))
	if reason := e.query.call.Tracker.Report().Fallback; reason != "" {
		notes = append(notes, reason)
	}
	for _, note := range notes {
		e.lines.Add(0, "note: %s", note)
	}
}

// predict finds the plan that would run now.
func (e *explanation) predict(ctx context.Context) (err error) {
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
	for _, s := range e.query.runner.Registry.Indexes.Status() {
		if s.Name == e.shown.Index().Index.Name && s.State != indexdef.Ready {
			e.query.fallBackToLive(fmt.Sprintf("join index %s matches, but its state is %s", s.Name, s.State))
			return e.predict(ctx)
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
	rows, err := result.Planned(p.Columns, it, result.Format{}, nil)
	if err == nil {
		_, err = result.Drain(rows)
	}
	e.shown = p
	return err
}

func (e *explanation) node(n exec.Node, depth int) {
	at := len(e.lines)
	if scan, ok := n.(*exec.Scan); ok {
		e.read(e.shown.Reads[scan.Slot], depth)
	} else if label := e.shown.Labels[n]; label != "" {
		e.lines.Add(depth, "%s", label)
		depth++
	}
	if e.query.stats != nil && len(e.lines) > at {
		e.lines[at] += Measured(e.query.stats.Of(n))
	}
	if s, ok := n.(*exec.Shared); ok {
		if slices.Contains(e.shared, s.Slot) {
			return
		}
		e.shared = append(e.shared, s.Slot)
	}
	for _, in := range n.Inputs() {
		e.node(in, depth)
	}
}

func (e *explanation) read(read plan.Read, depth int) {
	switch r := read.(type) {
	case *plan.MemberRead:
		e.lines.Add(depth, "%s: %s", r.Member.Name, r.Query.SQL(e.query.env))
	case *plan.Copy:
		how := ""
		if len(r.Keys)+len(r.Ranges) > 0 {
			how = ", by index"
		}
		e.lines.Add(depth, "copy of %s.%s%s", r.Table.Member, r.Table.Name, how)
	case *plan.TrinoRead:
		e.lines.Add(depth, "%s: %s", trino.Name, r.Query.SQL)
	case *plan.OwnRead:
		if owntables.Has(r.Table) {
			e.lines.Add(depth, "%s.%s", catalog.OwnSchema, r.Table.Name)
		} else {
			e.lines.Add(depth, "the rows of %s", r.Table.Name)
		}
	case *plan.IndexRead:
		e.lines.Add(depth, "tuples of %s", r.Scan.Index.Name)
		e.indexScan(r.Scan, depth+1)
	}
}

func (e *explanation) indexScan(scan *indexdef.Scan, depth int) {
	format := func(cond *expr.Expr, r indexdef.Relation, columns []int) string {
		return cond.Format(func(at int) string { return r.Table.Name + "." + r.Table.Columns[columns[at]].Name })
	}
	for i, a := range scan.Access {
		if r := scan.Index.Relations[i]; a.Stored != nil {
			e.lines.Add(depth, "narrow in the index by %s", format(a.Stored, r, r.Stored))
		}
	}
	for i, a := range scan.Access {
		if a.First {
			e.lines.Add(depth, "narrow by the scrubbed rows of %s", e.fetch(scan, i))
		}
	}
	if t := scan.Top; t != nil {
		r := scan.Index.Relations[t.Relation]
		end := "first"
		if t.Desc {
			end = "last"
		}
		e.lines.Add(depth, "keep the %s %s by %s.%s", end, t.Count.Format(nil), r.Table.Name, r.Table.Columns[r.Stored[0]].Name)
	}
	for i, a := range scan.Access {
		if a.Fetch != nil && !a.First {
			e.lines.Add(depth, "fetch and scrub %s", e.fetch(scan, i))
		}
		if a.Residual != nil {
			e.lines.Add(depth, "filter %s", format(a.Residual, scan.Index.Relations[i], a.Fetch.Columns))
		}
	}
}

func (e *explanation) fetch(scan *indexdef.Scan, relation int) string {
	return scan.Index.Relations[relation].Member.Name + ": " + e.query.runner.Registry.Indexes.SQL(scan, relation, e.query.env)
}
