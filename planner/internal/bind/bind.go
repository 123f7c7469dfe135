package bind

import (
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Bound is a bound query. Nothing changes it, so several plans can be made from it.
type Bound struct {
	Tree *logical.Query
	// Results describes Tree's outputs as a server of the application's dialect would.
	// PlainResults has only their names and types, without what the tree tells of
	// NULLs and declared lengths.
	Results, PlainResults []plan.Column
	// Delegates is set when members were allowed to compute what the mediator cannot.
	Delegates bool

	// These become the fields of plan.Plan that have the same names.
	Notes              []string
	Ranged             []int
	Hidden             int
	OneOff, UsesLabels bool
}

// Query binds a query. With delegate, members may compute what the mediator cannot.
func Query(req plan.Request, q *syntax.Query, delegate bool) (*Bound, error) {
	b := newBinder(req, delegate)
	b.root = q
	rel, err := b.query(q, nil)
	if err != nil {
		return nil, err
	}
	return b.finish(rel), nil
}

// Write binds an INSERT, UPDATE or DELETE. If that must read rows first, source is the
// query for them, and the caller must put its plan into w.Source. delegate is as for Query.
func Write(req plan.Request, s syntax.Statement, delegate bool) (w *plan.Write, source *Bound, err error) {
	wb := &writeBinder{binder: newBinder(req, delegate), out: &plan.Write{}}
	switch s := s.(type) {
	case *syntax.Insert:
		err = wb.insert(s)
	case *syntax.Update:
		err = wb.edit(s.Write, s.Selection, s.Set, nil)
	case *syntax.Delete:
		err = wb.edit(s.Write, s.Selection, nil, s.Target)
	default:
		err = unsupported("this kind of write")
	}
	if err != nil {
		return nil, nil, err
	}
	if wb.source != nil {
		source = wb.binder.finish(wb.source)
	}
	return wb.out, source, nil
}

// View checks a view's definition.
func View(req plan.Request, v *syntax.CreateView) error {
	b := newBinder(req, req.Probe != nil)
	rel, err := b.view(v.Name.String(), plan.Relation{View: v, Dialect: req.Dialect, LiteralZone: req.LiteralZone})
	if err != nil {
		return err
	}
	return distinctNames(v.Name.String(), rel.fields)
}

// finish ends the binding of a statement whose result is rel.
func (b *binder) finish(rel *relation) *Bound {
	return &Bound{
		Tree:         &logical.Query{Root: rel.node, Outputs: rel.exprs(), Columns: b.columns, Scans: b.scans},
		Results:      b.results(rel),
		PlainResults: b.plainResults(rel.fields),
		Delegates:    b.delegates,
		Notes:        b.notes,
		Ranged:       b.ranged,
		Hidden:       b.hidden,
		OneOff:       b.oneOff,
		UsesLabels:   b.usesLabels,
	}
}
