package accumulator

import (
	"fmt"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/expr"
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
	skip     int
	hasItems bool
}

func newListing(a expr.Aggregate, env *expr.Env, charge *memory.Charge) *listing {
	return &listing{call: a, env: env, form: a.List(), charge: charge}
}

func (l *listing) Grow(groups int) { l.groups = storage.Extended(l.groups, groups) }

func (l *listing) Add(groups []int32, args []*value.Vector) error {
	for i, group := range groups {
		g, separator := &l.groups[group], l.form.Separator
		if separator == "" {
			separator = args[1].Get(i).Str
		}
		if !g.hasItems {
			g.skip, g.hasItems = len(separator), true
		}
		item, err := l.env.WithZoneOffset(args[0].Get(i))
		if err != nil {
			return err
		}
		before := len(g.text)
		g.text = l.form.Item(append(g.text, separator...), item, l.call.Args[0].Type)
		l.addedBytes += len(g.text) - before
		if err := l.check(); err != nil {
			return err
		}
	}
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
	if !g.hasItems {
		g.skip, g.hasItems = other.skip, other.hasItems
	}
	g.text = append(g.text, other.text...)
	return nil
}

func (l *listing) Reset(group int) { l.groups[group] = list{text: l.groups[group].text[:0]} }

func (l *listing) Result(group int) (value.Value, error) {
	g := l.groups[group]
	if !g.hasItems {
		return value.Value{}, nil
	}
	l.resultBytes += len(g.text)
	if err := l.check(); err != nil {
		return value.Value{}, err
	}
	return value.Value{Kind: l.call.Type.Kind, Str: l.form.Open + string(g.text[g.skip:]) + l.form.Close}, nil
}
