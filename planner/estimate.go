package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Costs are in units of one row sent by a member.
const (
	tripCost   = 100.0 // a round trip
	lookupCost = 2.0   // a key looked up in a member's index
	scanCost   = 0.2   // a row that a member reads and does not send
	localCost  = 0.02  // a row joined or filtered here
	lockCost   = 1000  // a row locked before other members have said that it joins
	fenceCost  = 3000  // a slow fence's look for DDL
	pollCost   = 3000  // a poll of each member, with its check of the catalog
	smallCost  = 2000  // a difference too small to choose a plan by
)

// Guesses, for want of statistics.
const (
	guessDistinct = 20
	guessShare    = 1.0 / 3
	guessNulls    = 0.1
	guessRounds   = 10
	guessLimit    = 100
)

// distinct estimates how many values e has, or 0 when nothing is known.
func (p *builder) distinct(e *expr.Expr) float64 {
	if e = e.BareColumn(); e == nil {
		return 0
	}
	c, _ := p.columns.Stored(e.Index)
	if c.Distinct == 0 && p.indexed(e) {
		return max(1, p.columns.At(e.Index).Scan.Table.Rows/10)
	}
	return c.Distinct
}

// blind reports whether cond equates values of which nothing is known.
func (p *builder) blind(cond *expr.Expr) bool {
	return cond.Op == expr.OpEq && p.distinct(cond.Args[0]) == 0 && p.distinct(cond.Args[1]) == 0
}

// unique reports whether e is a column that a unique index has to itself.
func (p *builder) unique(e *expr.Expr) bool {
	return p.hasIndex(e, func(ix schema.Index) bool { return ix.Unique && len(ix.Columns) == 1 })
}

// indexed reports whether e is a column that leads one of its member's indexes.
func (p *builder) indexed(e *expr.Expr) bool {
	return p.hasIndex(e, func(schema.Index) bool { return true })
}

func (p *builder) hasIndex(e *expr.Expr, suits func(schema.Index) bool) bool {
	if e = e.BareColumn(); e == nil || p.columns.At(e.Index).Scan == nil {
		return false
	}
	s := p.columns.At(e.Index).Scan
	return slices.ContainsFunc(s.Table.Indexes, func(ix schema.Index) bool { return ix.Columns[0] == e.Index-s.First && suits(ix) })
}

// selectivity estimates the share of rows that pass cond.
func (p *builder) selectivity(cond *expr.Expr) float64 {
	if cond == nil || cond.IsConstant() {
		return 1
	}
	switch cond.Op {
	case expr.OpAnd:
		share := 1.0
		for _, c := range cond.Args {
			share *= p.selectivity(c)
		}
		return share
	case expr.OpOr:
		share := 0.0
		for _, c := range cond.Args {
			share += p.selectivity(c)
		}
		return min(1, share)
	case expr.OpNot:
		return max(guessNulls, 1-p.selectivity(cond.Args[0]))
	case expr.OpEq, expr.OpSame:
		return 1 / or(max(p.distinct(cond.Args[0]), p.distinct(cond.Args[1])), guessDistinct)
	case expr.OpIn:
		return min(1, float64(len(cond.Args)-1)/or(p.distinct(cond.Args[0]), guessDistinct))
	case expr.OpNe:
		return 1 - 1.0/guessDistinct
	case expr.OpIsNull:
		if e := cond.Args[0]; e.Op == expr.OpColumn {
			c, _ := p.columns.Stored(e.Index)
			return or(c.Nulls, guessNulls)
		}
	}
	return guessShare
}

func or(known, guess float64) float64 {
	if known > 0 {
		return known
	}
	return guess
}

func (p *builder) groupCount(groups []*expr.Expr, rows float64) float64 {
	n := 1.0
	for _, e := range groups {
		n *= or(p.distinct(e), max(guessDistinct, rows/10))
	}
	return min(n, rows)
}

// rowsOf estimates a limit.
func rowsOf(limit *expr.Expr) float64 {
	if v, ok := logical.Literal(limit); ok && v.Kind == value.Int {
		return max(1, float64(v.Int))
	}
	return guessLimit
}

// readCost estimates an unbound read.
func (p *builder) readCost(in *part) float64 {
	if in.remote == nil {
		return 0
	}
	if in.remote.groupsHere() {
		return tripCost + p.searchCost(in.remote) + in.remote.ungrouped
	}
	if in.remote.locks() {
		return tripCost + p.searchCost(in.remote) + in.rows*lockCost
	}
	return tripCost + p.searchCost(in.remote) + in.rows
}

// searchCost estimates the member's work to find r's rows.
func (p *builder) searchCost(r *remote) float64 {
	if r.sel.Limit != nil && (len(r.sel.Order) == 0 || p.indexed(r.sel.Order[0].Expr)) {
		return 0
	}
	for _, c := range slices.Concat(r.sel.Where, r.before, r.residual) {
		if b, ok := logical.BoundOf(c); ok && p.indexed(b.Operand) && (r.copied || slices.Contains(r.sel.Where, c)) {
			return 0
		}
	}
	var rows float64
	for _, f := range r.sel.From {
		rows += f.Table.Rows
	}
	return rows * scanCost
}

// maxKeys is how many values of the columns keys are worth sending.
func (p *builder) maxKeys(keys []*expr.Expr) int {
	const always, unindexed = 2000, 20000
	if len(keys) == 0 {
		return 0
	}
	values := p.columns.At(keys[0].Index).Scan.Table.Rows
	if len(keys) == 1 {
		values = or(p.distinct(keys[0]), values)
	}
	most := max(always, int(values/(1+lookupCost)))
	if !slices.ContainsFunc(keys, p.indexed) {
		// Each chunk of keys costs such a member a whole scan.
		return min(most, unindexed)
	}
	return most
}
