package accumulator

import (
	"fmt"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// maxListBytes bounds all the results of one call together, since those of a
// running window grow with the square of its rows.
const maxListBytes = 1 << 30

// listing computes string_agg, array_agg and their like.
type listing struct {
	call   expr.Aggregate
	env    *expr.Env
	form   expr.List
	groups []list
	// addedBytes and resultBytes count the bytes of the items added and of the results.
	addedBytes, resultBytes int
	// charge covers chargedBytes of those.
	charge       *memory.Charge
	chargedBytes int
}

// list is a group's items, each after its separator.
type list struct {
	text []byte
	// skip is the length of the first separator.
	skip, items int
	// hasNullKey makes the result an error. A row of a window may be in no frame, so Add
	// does not fail.
	hasNullKey bool
}

func newListing(a expr.Aggregate, env *expr.Env, charge *memory.Charge) *listing {
	return &listing{call: a, env: env, form: a.List(), charge: charge}
}

func (l *listing) Grow(groups int) { l.groups = storage.Extended(l.groups, groups) }

func (l *listing) Add(groups []int32, args []*value.Vector) error {
	indented := l.form.Separator + l.form.Indent
	for i, group := range groups {
		g, separator := &l.groups[group], l.form.Separator
		if separator == "" {
			separator = args[1].Get(i).Str
		}
		if l.form.Indent != "" && !args[0].IsNull(i) {
			separator = indented
		}
		if g.items == 0 {
			g.skip = len(separator)
		}
		before := len(g.text)
		g.text = append(g.text, separator...)
		if err := l.appendItem(g, args, i); err != nil {
			return err
		}
		l.addedBytes += len(g.text) - before
		if err := l.check(); err != nil {
			return err
		}
	}
	return nil
}

// appendItem adds one row of args to g.
func (l *listing) appendItem(g *list, args []*value.Vector, row int) error {
	operand := 0
	if l.form.Key != nil {
		key, err := l.env.WithZoneOffset(args[0].Get(row))
		if err != nil {
			return err
		}
		g.text, g.hasNullKey = l.form.Key(g.text, key, l.call.Args[0].Type), g.hasNullKey || key.IsNull()
		operand = 1
	}
	item, err := l.env.WithZoneOffset(args[operand].Get(row))
	if err != nil {
		return err
	}
	g.text = l.form.Item(g.text, item, l.call.Args[operand].Type)
	g.items++
	return nil
}

// check enforces the bounds on memory. It is called for each row, since one large value
// may be in all the rows of a batch.
func (l *listing) check() error {
	const step = 16 << 10
	if max(l.addedBytes, l.resultBytes) > maxListBytes {
		return fmt.Errorf("the results of %s exceed 1 GiB", l.call.Name)
	}
	more := l.addedBytes + l.resultBytes - l.chargedBytes
	if more < step {
		return nil
	}
	l.chargedBytes += more
	if err := l.charge.Grow(more); err != nil {
		return fmt.Errorf("%s: %w", l.call.Name, err)
	}
	return nil
}

func (l *listing) Merge(into, from int) error {
	g, other := &l.groups[into], l.groups[from]
	if g.items == 0 {
		g.skip = other.skip
	}
	g.items, g.hasNullKey = g.items+other.items, g.hasNullKey || other.hasNullKey
	g.text = append(g.text, other.text...)
	return nil
}

func (l *listing) Reset(group int) { l.groups[group] = list{text: l.groups[group].text[:0]} }

func (l *listing) Result(group int) (value.Value, error) {
	g := l.groups[group]
	switch {
	case g.items == 0:
		return value.Value{}, nil
	case g.hasNullKey:
		return value.Value{}, fmt.Errorf("%s: a key must not be null", l.call.Name)
	}
	l.resultBytes += len(g.text)
	if err := l.check(); err != nil {
		return value.Value{}, err
	}
	v := value.Value{Kind: l.call.Type.Kind, Str: l.form.Open + string(g.text[g.skip:]) + l.form.Close}
	if l.form.Finish == nil {
		return v, nil
	}
	const bytesToFinishItem = 256
	room := kernel.Scratch{Env: l.env, Name: l.call.Name}
	defer room.Release()
	err := room.Grow(len(v.Str) + g.items*bytesToFinishItem)
	if err == nil {
		v.Str, err = l.form.Finish(l.env, l.call, v.Str)
	}
	return v, err
}
