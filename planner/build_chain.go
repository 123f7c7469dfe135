package planner

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// joinChain is a left-deep chain of joins being built.
type joinChain struct {
	*builder
	part  *part
	fixed logical.ColumnSet
	// bind is the latest Bind, and bound its input.
	bind  *exec.Bind
	bound *part
}

// extend joins right to the chain. need is what the join reads, and keep what
// is read after it.
func (c *joinChain) extend(kind exec.JoinKind, right *part, s step, need, keep logical.ColumnSet) {
	leftKeys, rightKeys, rest := logical.Equalities(s.conds, c.part.provides, right.provides)
	l := c.seal(c.part, need)
	var values, keys []*expr.Expr
	// zoned is the one key, if any, that the zone converts.
	zoned := -1
	for i := 0; s.bind && i < len(rightKeys); i++ {
		key := c.keyColumn(right.remote, rightKeys[i])
		if key == nil || c.fixed[key.Index] || logical.ColumnsOf(keys...)[key.Index] {
			continue
		}
		if right.remote.inTables(rightKeys[i]).BareColumn() == nil {
			if zoned >= 0 {
				continue
			}
			zoned = len(keys)
		}
		values, keys = append(values, leftKeys[i]), append(keys, key)
	}
	if keys != nil {
		l = c.sendKeys(l, values, zoned)
		right.rows = min(right.rows, s.rows)
	}
	r := c.sealBound(right, need, keys)
	c.cost += s.cost + s.rows*localCost

	both := stream{ids: slices.Concat(l.ids, r.ids)}
	op := &exec.Join{
		Kind: kind, Left: l.node, Right: r.node,
		LeftKeys: l.locateAll(leftKeys), RightKeys: r.locateAll(rightKeys), Cond: both.locate(expr.And(rest...)),
		LeftWidth: len(l.ids), LeftTypes: c.columns.Types(l.ids), RightTypes: c.columns.Types(r.ids),
		BuildLeft: c.part.rows < right.rows,
	}
	if len(leftKeys) == 0 {
		for _, keys := range alternatives(rest, logical.SetOf(l.ids...), logical.SetOf(r.ids...)) {
			op.Alternatives = append(op.Alternatives, exec.Keys{Left: l.locateAll(keys.Left), Right: r.locateAll(keys.Right)})
		}
	}
	if c.iterating {
		// The side that is the same in every round is hashed once.
		op.BuildLeft = exec.Varies(r.node)
	}
	label := map[exec.JoinKind]string{exec.Inner: "join", exec.Left: "left join", exec.Full: "full join"}[kind]
	if len(leftKeys)+len(op.Alternatives) == 0 && min(c.part.rows, right.rows) > 1 {
		label += " every pair"
	}
	if cond := expr.And(s.conds...); cond != nil {
		label += " on " + c.columns.Format(cond)
	}
	c.finishJoin(op, label, both.ids, keep, s.rows)
}

func (c *joinChain) finishJoin(op *exec.Join, label string, ids []int, keep logical.ColumnSet, rows float64) {
	out := stream{node: c.labelled(op, label)}
	for at, id := range ids {
		if keep[id] {
			out.ids, op.Output = append(out.ids, id), append(op.Output, at)
		}
	}
	c.part = out.part(rows)
}

// sendKeys feeds values from l to the plan's next read. If the last Bind has
// them too, and few rows have dropped out since, that one sends them, and the
// two reads run in parallel.
func (c *joinChain) sendKeys(l stream, values []*expr.Expr, zoned int) stream {
	if c.bind == nil || c.bound.rows > max(fewKeys, 2*c.part.rows) ||
		slices.ContainsFunc(values, func(e *expr.Expr) bool { return !c.bound.provides.Covers(e) || e.CanFail() }) {
		c.bind, c.bound = &exec.Bind{Input: l.node}, l.part(c.part.rows)
		l.node = c.labelled(c.bind, "send keys")
	}
	c.plan.Labels[c.bind] += " (" + c.list(values) + ")"
	target := exec.Target{Slot: len(c.plan.Reads), Keys: c.bound.locateAll(values)}
	if zoned >= 0 {
		target.Twins = slices.Clone(target.Keys)
		target.Keys[zoned], target.Twins[zoned] = expr.Unconverted(target.Keys[zoned])
	}
	c.bind.Targets = append(c.bind.Targets, target)
	return l
}

// attach adds an attachment. Given cut, only its first rows are needed.
func (c *joinChain) attach(a logical.Attachment, need, keep logical.ColumnSet, cut *logical.Top) {
	if a.Outer != nil {
		c.cut(cut)
		c.correlate(a, need)
	}
	own, conds := a.Right.Columns().Split(a.Conds)
	right := c.build(a.Right, own, need, nil)
	if a.Kind == exec.Left && c.part.remote.joinable(right.remote) && c.part.remote.leftJoin(right.remote, conds) {
		c.part.provides = c.part.provides.With(right.provides)
		return
	}
	c.cut(cut)
	if a.Kind == exec.Left {
		both := []*part{c.part, right}
		s := newGraph(c.builder, both, conds, nil).step(step{rows: c.part.rows}, []bool{true, false}, 1)
		s.conds, s.rows = conds, max(s.rows, c.part.rows)
		c.extend(exec.Left, right, s, need, keep)
		return
	}
	l, r := c.seal(c.part, need), c.seal(right, need)
	op := &exec.Join{
		Kind: exec.Mark, Left: l.node, Right: r.node,
		LeftKeys: []*expr.Expr{l.locate(a.Key)}, RightKeys: []*expr.Expr{r.locate(a.Value)},
		LeftWidth: len(l.ids), RightTypes: c.columns.Types(r.ids),
	}
	c.finishJoin(op, "look up "+c.columns.Format(a.Key)+" in "+c.columns.Format(a.Value), append(slices.Clone(l.ids), a.Mark), keep, c.part.rows)
}

// cut makes the chain's one read send only t's first rows, if it can.
func (c *joinChain) cut(t *logical.Top) {
	if t != nil && c.cutAt(c.part, t.Order, t.Needed) {
		c.part.rows = min(c.part.rows, rowsOf(t.Needed))
	}
}

// domainSlot keeps the slots of domains apart from those of reads.
func domainSlot(domain int) int { return -1 - domain }

// correlate numbers the chain's rows by a's outer values, which it hands to a.right.
func (c *joinChain) correlate(a logical.Attachment, need logical.ColumnSet) {
	s := c.seal(c.part, need)
	op := &exec.Correlate{Input: s.node, Values: s.locateAll(a.Outer), Slot: domainSlot(a.Domain)}
	c.domains[a.Domain] = c.groupCount(a.Outer, c.part.rows)
	c.part = stream{c.labelled(op, "send the outer values ("+c.list(a.Outer)+")"), append(slices.Clone(s.ids), a.Domain)}.part(c.part.rows)
}
