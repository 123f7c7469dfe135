package physical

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

	// SmallCost is a difference too small to choose a plan by.
	SmallCost = 2000
)

// These stand in where there are no statistics.
const (
	assumedDistinct = 20      // values of an expression
	assumedShare    = 1.0 / 3 // of the rows that pass a condition
	assumedNulls    = 0.1     // share of a column's rows
	assumedElements = 10      // of an array or a document in a row
	assumedRounds   = 10      // of a recursion
	assumedRows     = 100     // of a round, or within a limit that is an argument
)

// estimator estimates rows and costs from the members' statistics. It changes nothing.
type estimator struct{ columns *logical.ColumnTable }

// knownOr returns known, or assumed if nothing is known.
func knownOr(known, assumed float64) float64 {
	if known > 0 {
		return known
	}
	return assumed
}

// distinct estimates how many values e has. It returns 0 when nothing is known.
func (est estimator) distinct(e *expr.Expr) float64 {
	column := e.BareColumn()
	if column == nil {
		return 0
	}
	c, _ := est.columns.Stored(column.Index)
	if c.Distinct == 0 && est.indexed(column) {
		return max(1, est.columns.At(column.Index).Scan.Table.Rows/10)
	}
	return c.Distinct
}

// lacksStatistics reports whether cond equates values of which nothing is known.
func (est estimator) lacksStatistics(cond *expr.Expr) bool {
	return cond.Op == expr.OpEq && est.distinct(cond.Args[0]) == 0 && est.distinct(cond.Args[1]) == 0
}

// unique reports whether e is the only column of a unique index.
func (est estimator) unique(e *expr.Expr) bool {
	return est.leadsIndex(e, func(ix schema.Index) bool { return ix.Unique && len(ix.Columns) == 1 })
}

// indexed reports whether e is the first column of one of its member's indexes.
func (est estimator) indexed(e *expr.Expr) bool {
	return est.leadsIndex(e, func(schema.Index) bool { return true })
}

func (est estimator) leadsIndex(e *expr.Expr, suits func(schema.Index) bool) bool {
	column := e.BareColumn()
	if column == nil {
		return false
	}
	s := est.columns.At(column.Index).Scan
	return s != nil && slices.ContainsFunc(s.Table.Indexes, func(ix schema.Index) bool {
		return ix.Columns[0] == column.Index-s.First && suits(ix)
	})
}

// selectivity estimates the share of rows that pass cond.
func (est estimator) selectivity(cond *expr.Expr) float64 {
	if cond == nil || cond.IsConstant() {
		return 1
	}
	switch cond.Op {
	case expr.OpAnd:
		share := 1.0
		for _, c := range cond.Args {
			share *= est.selectivity(c)
		}
		return share
	case expr.OpOr:
		share := 0.0
		for _, c := range cond.Args {
			share += est.selectivity(c)
		}
		return min(1, share)
	case expr.OpNot:
		return max(assumedNulls, 1-est.selectivity(cond.Args[0]))
	case expr.OpEq, expr.OpSame:
		return 1 / knownOr(max(est.distinct(cond.Args[0]), est.distinct(cond.Args[1])), assumedDistinct)
	case expr.OpIn:
		return min(1, float64(len(cond.Args)-1)/knownOr(est.distinct(cond.Args[0]), assumedDistinct))
	case expr.OpNe:
		return 1 - 1.0/assumedDistinct
	case expr.OpIsNull:
		if e := cond.Args[0]; e.Op == expr.OpColumn {
			c, _ := est.columns.Stored(e.Index)
			return knownOr(c.Nulls, assumedNulls)
		}
	}
	return assumedShare
}

// rowsPassing estimates how many of so many rows pass conds. The result may be a
// fraction, which keeps a filtered table ahead of others whose statistics say empty.
func (est estimator) rowsPassing(rows float64, conds []*expr.Expr) float64 {
	return max(0.01, rows*min(0.9, est.selectivity(expr.And(conds...))))
}

// groups estimates how many groups keys make of so many rows.
func (est estimator) groups(keys []*expr.Expr, rows float64) float64 {
	n := 1.0
	for _, e := range keys {
		n *= knownOr(est.distinct(e), max(assumedDistinct, rows/10))
	}
	return min(n, rows)
}

// rowsOf estimates a limit.
func rowsOf(limit *expr.Expr) float64 {
	if v, ok := logical.Literal(limit); ok && v.Kind == value.Int {
		return max(1, float64(v.Int))
	}
	return assumedRows
}

// rowsOfCall estimates the rows of one call of a function.
func rowsOfCall(call expr.SetCall) float64 {
	if call.Volatile() {
		return 1
	}
	if call.Name == "generate_series" && call.Types[0].Kind == value.Int {
		start, startKnown := logical.Literal(call.Args[0])
		stop, stopKnown := logical.Literal(call.Args[1])
		step, stepKnown := logical.Literal(call.Args[2])
		if startKnown && stopKnown && stepKnown && step.Int != 0 {
			return 1 + (float64(stop.Int)-float64(start.Int))/float64(step.Int)
		}
	}
	if expr.All(call.Args, (*expr.Expr).IsConstant) {
		return assumedRows
	}
	return assumedElements
}

// readCost estimates a read that waits for no keys.
func (est estimator) readCost(in *part) float64 {
	switch r := in.remote; {
	case r == nil:
		return 0
	case r.groupsHere():
		return tripCost + est.searchCost(r) + r.ungroupedRows
	case r.locks():
		return tripCost + est.searchCost(r) + in.rows*lockCost
	default:
		return tripCost + est.searchCost(r) + in.rows
	}
}

// boundReadCost estimates a read that is sent so many values of the columns keys, and
// finds so many rows.
func (est estimator) boundReadCost(r *remote, keys []*expr.Expr, sent, found float64) float64 {
	if slices.ContainsFunc(keys, est.indexed) {
		return tripCost + sent*lookupCost + found*lookupCost
	}
	return tripCost + sent + found + est.searchCost(r)
}

// searchCost estimates the member's work to find r's rows.
func (est estimator) searchCost(r *remote) float64 {
	if r.sel.Limit != nil && (len(r.sel.Order) == 0 || est.indexed(r.sel.Order[0].Expr)) {
		return 0
	}
	for _, c := range slices.Concat(r.sel.Where, r.beforeGrouping, r.residual) {
		if b, ok := logical.BoundOf(c); ok && est.indexed(b.Operand) && (r.snapshot || slices.Contains(r.sel.Where, c)) {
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
func (est estimator) maxKeys(keys []*expr.Expr) int {
	const always, unindexed = 2000, 20000
	if len(keys) == 0 {
		return 0
	}
	values := est.columns.At(keys[0].Index).Scan.Table.Rows
	if len(keys) == 1 {
		values = knownOr(est.distinct(keys[0]), values)
	}
	most := max(always, int(values/(1+lookupCost)))
	if !slices.ContainsFunc(keys, est.indexed) {
		// Each chunk of keys costs such a member a whole scan.
		return min(most, unindexed)
	}
	return most
}

// brief reports whether a unique index finds r's rows, as plan.MemberRead.Brief says.
func (est estimator) brief(r *remote) bool {
	if len(r.sel.From) > 1 || r.locks() {
		return false
	}
	if r.sel.Keys != nil {
		return len(r.sel.Keys) == 1 && est.unique(r.sel.Keys[0])
	}
	return slices.ContainsFunc(r.sel.Where, func(c *expr.Expr) bool {
		b, ok := logical.BoundOf(c)
		return ok && c.Op == expr.OpEq && est.unique(b.Operand)
	})
}

// betterApart reports whether joining a pair of parts multiplies their rows
// although other parts link them too, as orders link the customers and the
// suppliers of one country.
func (est estimator) betterApart(parts []*part, conds []*expr.Expr, pair []int) bool {
	const fanOut = 10
	a, b := parts[pair[0]], parts[pair[1]]
	direct, others := a.columns.With(b.columns).Split(conds)
	if a.rows*b.rows*est.selectivity(expr.And(direct...)) <= max(SmallCost, fanOut*(a.rows+b.rows)) {
		return false
	}
	group := linkedParts(parts, others)
	return group[pair[0]] == group[pair[1]]
}
