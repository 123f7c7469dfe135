package logical

import (
	"maps"
	"slices"

	"github.com/mediator/mediator/internal/expr"
)

// Walk visits n, then all beneath it.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, in := range n.Inputs() {
		Walk(in, visit)
	}
}

// MapInputs returns n over f of each of its inputs. It copies n only if one changes.
func MapInputs(n Node, f func(Node) Node) Node {
	before := n.Inputs()
	after := make([]Node, len(before))
	for i, in := range before {
		after[i] = f(in)
	}
	if slices.Equal(before, after) {
		return n
	}
	return n.WithInputs(after)
}

// ScansOf lists the tables at or beneath n.
func ScansOf(n Node) (scans []*Scan) {
	Walk(n, func(n Node) {
		if s, ok := n.(*Scan); ok {
			scans = append(scans, s)
		}
		if s, ok := n.(*SharedScan); ok {
			scans = append(scans, slices.DeleteFunc(slices.Clone(s.Scans), func(own *Scan) bool { return slices.Contains(scans, own) })...)
		}
	})
	return scans
}

// OwnColumns returns the columns that n's own expressions read.
func OwnColumns(n Node) ColumnSet { return ColumnsOf(n.Exprs()...) }

// FreeColumns returns the columns of enclosing queries that n reads, or that
// exprs over n do.
func FreeColumns(n Node, exprs ...*expr.Expr) ColumnSet {
	read, made := ColumnsOf(exprs...), ColumnSet{}
	var visit func(Node)
	visit = func(n Node) {
		read.AddColumnsOf(n.Exprs()...)
		maps.Copy(made, n.Columns())
		// A Dependent gets all its outer values from its attachment, which reads them.
		if _, closed := n.(*Dependent); closed {
			return
		}
		for _, in := range n.Inputs() {
			visit(in)
		}
	}
	visit(n)
	return read.Without(made)
}
