package physical

import (
	"slices"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/planner/internal/logical"
)

// joinChain is a run of joins being built, each of which adds one part on the right.
type joinChain struct {
	builder *builder
	// part is the result so far.
	part *part
	// fixed holds the join keys that equal constants.
	fixed logical.ColumnSet
	// sender is the latest operator that sends keys, and senderInput its input.
	sender      *exec.Bind
	senderInput *part
}

// extend joins right to the chain. need is what the join reads, and keep what
// is read after it.
func (c *joinChain) extend(kind exec.JoinKind, right *part, s step, need, keep logical.ColumnSet) {
	b := c.builder
	leftKeys, rightKeys, rest := logical.Equalities(s.conds, c.part.columns, right.columns)
	l := b.seal(c.part, need)
	var sent sentKeys
	if s.bind {
		sent = c.chooseKeys(right.remote, leftKeys, rightKeys)
	}
	if sent.columns != nil {
		l = c.sendKeys(l, sent)
		right.rows = min(right.rows, s.rows)
	}
	r := b.sealBound(right, need, sent.columns)
	b.cost += s.totalCost()

	both := stream{ids: slices.Concat(l.ids, r.ids)}
	op := &exec.Join{
		Kind: kind, Left: l.node, Right: r.node,
		LeftKeys: l.locateAll(leftKeys), RightKeys: r.locateAll(rightKeys), Cond: both.locate(expr.And(rest...)),
		LeftWidth: len(l.ids), LeftTypes: b.columns.Types(l.ids), RightTypes: b.columns.Types(r.ids),
		BuildLeft: c.part.rows < right.rows,
	}
	if len(leftKeys) == 0 {
		for _, keys := range alternativeKeys(rest, logical.SetOf(l.ids...), logical.SetOf(r.ids...)) {
			op.Alternatives = append(op.Alternatives, exec.Keys{Left: l.locateAll(keys.Left), Right: r.locateAll(keys.Right)})
		}
	}
	if b.inStep {
		// The side that is the same in every round is hashed once.
		op.BuildLeft = exec.Varies(r.node)
	}
	b.labels.set(op, b.labels.join(op, s.conds, min(c.part.rows, right.rows)))
	c.advance(op, both.ids, keep, s.rows)
}

// advance makes op the chain's result. Of its columns ids, it yields those in keep.
func (c *joinChain) advance(op *exec.Join, ids []int, keep logical.ColumnSet, rows float64) {
	out := stream{node: op}
	for at, id := range ids {
		if keep[id] {
			out.ids = append(out.ids, id)
			op.Output = append(op.Output, at)
		}
	}
	c.part = out.part(rows)
}

// sentKeys is what a bound read is asked for: rows whose columns have the values.
type sentKeys struct {
	values, columns []*expr.Expr
	// zoned is the place of the one key that the time zone converts, or -1.
	zoned int
}

// chooseKeys picks the join keys by which right can be asked for its rows.
func (c *joinChain) chooseKeys(right *remote, leftKeys, rightKeys []*expr.Expr) sentKeys {
	sent := sentKeys{zoned: -1}
	for i, key := range rightKeys {
		column := c.builder.keyColumn(right, key)
		if column == nil || c.fixed[column.Index] || logical.ColumnsOf(sent.columns...)[column.Index] {
			continue
		}
		if right.inTables(key).BareColumn() == nil {
			if sent.zoned >= 0 {
				continue
			}
			sent.zoned = len(sent.columns)
		}
		sent.values = append(sent.values, leftKeys[i])
		sent.columns = append(sent.columns, column)
	}
	return sent
}

// sendKeys feeds keys from l to the plan's next read.
func (c *joinChain) sendKeys(l stream, sent sentKeys) stream {
	b := c.builder
	if !c.canShareSender(sent.values) {
		c.sender = &exec.Bind{Input: l.node}
		c.senderInput = l.part(c.part.rows)
		l.node = b.labels.set(c.sender, "send keys")
	}
	b.labels.addKeys(c.sender, sent.values)
	target := exec.Target{Slot: b.nextSlot(), Keys: c.senderInput.stream.locateAll(sent.values)}
	if at := sent.zoned; at >= 0 {
		target.Twins = slices.Clone(target.Keys)
		target.Keys[at], target.Twins[at] = expr.ZonedKeys(target.Keys[at])
	}
	c.sender.Targets = append(c.sender.Targets, target)
	return l
}

// canShareSender reports whether the latest sender has values too, and few rows have
// dropped out since. If it sends them, its reads run in parallel.
func (c *joinChain) canShareSender(values []*expr.Expr) bool {
	if c.sender == nil || c.senderInput.rows > max(fewKeys, 2*c.part.rows) {
		return false
	}
	return expr.All(values, func(e *expr.Expr) bool { return c.senderInput.columns.Covers(e) && !e.CanFail() })
}

// attach adds an attachment. If top is set, only its first rows are needed.
func (c *joinChain) attach(a logical.Attachment, need, keep logical.ColumnSet, top *logical.Top) {
	b := c.builder
	if a.Expansion != nil {
		c.limit(top)
		c.expand(a, need, keep)
		return
	}
	if a.Outer != nil {
		c.limit(top)
		c.sendDomain(a, need)
	}
	right := b.build(a.Right, need)
	if a.Kind == exec.Left && c.part.remote.joinable(right.remote) && c.part.remote.leftJoin(right.remote, a.Conds) {
		c.part.columns = c.part.columns.With(right.columns)
		return
	}
	c.limit(top)
	if a.Kind == exec.Left {
		g := b.newGraph([]*part{c.part, right}, a.Conds, nil)
		s := g.step(step{rows: c.part.rows}, []bool{true, false}, 1)
		s.conds = a.Conds
		s.rows = max(s.rows, c.part.rows)
		c.extend(exec.Left, right, s, need, keep)
		return
	}
	l := b.seal(c.part, need)
	r := b.seal(right, need)
	op := &exec.Join{
		Kind: exec.Mark, Left: l.node, Right: r.node,
		LeftKeys: []*expr.Expr{l.locate(a.Key)}, RightKeys: []*expr.Expr{r.locate(a.Value)},
		LeftWidth: len(l.ids), RightTypes: b.columns.Types(r.ids),
	}
	b.labels.set(op, b.labels.lookup(a))
	c.advance(op, append(slices.Clone(l.ids), a.Mark), keep, c.part.rows)
}

// expand adds the rows of a's functions.
func (c *joinChain) expand(a logical.Attachment, need, keep logical.ColumnSet) {
	b, e := c.builder, a.Expansion
	in := b.seal(c.part, need)
	op := &exec.Expand{Input: in.node, Outer: a.Kind == exec.Left}
	out := stream{node: op}
	for at, id := range in.ids {
		if keep[id] {
			op.Keep, out.ids = append(op.Keep, at), append(out.ids, id)
		}
	}
	var calls []*expr.Expr
	rows := 1.0
	for _, call := range e.Calls {
		op.Calls, calls = append(op.Calls, call.Map(in.locate)), append(calls, call.AsExpr())
		rows = max(rows, rowsOfCall(call))
	}
	b.labels.set(op, "call "+b.labels.list(calls))
	out.ids = append(append(out.ids, e.IDs...), e.Ordinal)
	c.part = out.part(c.part.rows * rows)
}

// limit makes the chain send only top's first rows, if it is still one read and its
// member can. top may be nil.
func (c *joinChain) limit(top *logical.Top) {
	if top != nil && c.part.limitRead(top.Order, top.Needed) {
		c.part.rows = min(c.part.rows, rowsOf(top.Needed))
	}
}

// domainSlot keeps the slots of domains and shared CTEs apart from those of reads.
func domainSlot(domain int) int { return -1 - domain }

// sendDomain numbers the chain's rows by a's outer values, and hands those to a.Right.
func (c *joinChain) sendDomain(a logical.Attachment, need logical.ColumnSet) {
	b := c.builder
	s := b.seal(c.part, need)
	op := &exec.Correlate{Input: s.node, Values: s.locateAll(a.Outer), Slot: domainSlot(a.Domain), PerRow: a.PerRow}
	b.labels.set(op, "send the outer values ("+b.labels.list(a.Outer)+")")
	b.domainRows[a.Domain] = b.estimate.groups(a.Outer, c.part.rows)
	c.part = stream{op, append(slices.Clone(s.ids), a.Domain)}.part(c.part.rows)
}
