package expr

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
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
	t := value.TimestampTZType
	if key.Type.Kind == value.TimestampTZ {
		t = value.TimestampType
	}
	return Call("by_offset_before", t, key), Call("by_offset_after", t, key)
}
