package exec

import (
	"fmt"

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
	groups []listed
	// taken and given count the bytes of the items added and of the results.
	taken, given int
	// charge covers so many of those bytes.
	charge  *memory.Charge
	covered int
}

// listed is a group's items, each after its separator.
type listed struct {
	text []byte
	// skip is the length of the first separator.
	skip int
	some bool
}

func newListing(a expr.Aggregate, env *expr.Env, charge *memory.Charge) *listing {
	return &listing{call: a, env: env, form: a.List(), charge: charge}
}

func (l *listing) grow(groups int) { l.groups = extended(l.groups, groups) }

func (l *listing) add(groups []int32, args []*value.Vector) error {
	for i, group := range groups {
		g, separator := &l.groups[group], l.form.Separator
		if separator == "" {
			separator = args[1].Get(i).Str
		}
		if !g.some {
			g.skip, g.some = len(separator), true
		}
		item, err := l.env.WithZoneOffset(args[0].Get(i))
		if err != nil {
			return err
		}
		before := len(g.text)
		g.text = l.form.Item(append(g.text, separator...), item, l.call.Args[0].Type)
		l.taken += len(g.text) - before
		if err := l.check(); err != nil {
			return err
		}
	}
	return nil
}

// check bounds the lists within a batch, since one value may be in all its rows.
func (l *listing) check() error {
	const step = 16 << 10
	if max(l.taken, l.given) > maxListBytes {
		return fmt.Errorf("the results of %s exceed 1 GiB", l.call.Name)
	}
	more := l.taken + l.given - l.covered
	if more < step {
		return nil
	}
	l.covered += more
	if err := l.charge.Grow(more); err != nil {
		return fmt.Errorf("%s: %w", l.call.Name, err)
	}
	return nil
}

func (l *listing) merge(into, from int) error {
	g, other := &l.groups[into], l.groups[from]
	if !g.some {
		g.skip, g.some = other.skip, other.some
	}
	g.text = append(g.text, other.text...)
	return nil
}

func (l *listing) reset(group int) { l.groups[group] = listed{text: l.groups[group].text[:0]} }

func (l *listing) result(group int) (value.Value, error) {
	g := l.groups[group]
	if !g.some {
		return value.Value{}, nil
	}
	l.given += len(g.text)
	if err := l.check(); err != nil {
		return value.Value{}, err
	}
	return value.Value{Kind: l.call.Type.Kind, Str: l.form.Open + string(g.text[g.skip:]) + l.form.Close}, nil
}
