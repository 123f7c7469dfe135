package expr

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// ZonedColumn is the column that e converts between instants and the wall clock,
// if Unconverted can undo that. Otherwise it is nil.
func (e *Expr) ZonedColumn(d syntax.Dialect) *Expr {
	// MySQL takes all the times that a change skips for one instant.
	if e.Op != OpCast || !convertsByZone(e) || d == syntax.MySQL && e.Type.Kind == value.TimestampTZ {
		return nil
	}
	return e.Args[0].BareColumn()
}

// Unconverted gives the values of a ZonedColumn that may convert to key. They
// differ only near a change of the offset.
func Unconverted(key *Expr) (before, after *Expr) {
	t := instantType
	if key.Type.Kind == value.TimestampTZ {
		t = timestampType
	}
	return apply("by_offset_before", t, key), apply("by_offset_after", t, key)
}

// byOffset converts with one of the offsets around a time. It is NULL out of range.
func byOffset(offset func(zone.Change) int64) function {
	return function{safe: true, run: func(c *call) (value.Value, error) {
		v, to := c.args[0], c.expr.Type.Kind
		if !isPlaced(v) {
			return value.Value{Kind: to, Int: v.Int}, nil
		}
		z, err := c.env.TimeZone()
		if err != nil {
			return value.Value{}, err
		}
		shift := offset(z.ChangeNear(v.Int))
		if to == value.TimestampTZ {
			shift = -shift
		}
		if micros := v.Int + shift; micros >= value.MinTimestamp && micros <= value.MaxTimestamp {
			return value.Value{Kind: to, Int: micros}, nil
		}
		return value.Value{}, nil
	}}
}
