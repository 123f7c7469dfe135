package expr

import (
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/value"
)

// ErrUnknownLabel is the failure of a value that its enum, as it was described, lacks.
var ErrUnknownLabel = errors.New("its labels have changed")

var enumFunctions = map[string]function{
	"enum_number": {run: func(c *call) (value.Value, error) {
		t := c.expr.Args[0].Type
		n, known := t.Enum.Number(c.str(0))
		switch {
		case !known:
			return value.Value{}, fmt.Errorf("the enum %s has no label %q: %w", t.Name, c.str(0), ErrUnknownLabel)
		case c.expr.Type.Unsigned:
			return value.OfUnsigned(n), nil
		}
		return value.OfInt(int64(n)), nil
	}},
}

// enumNumber is the number of e, which is an enum or a set.
func enumNumber(e *Expr) (*Expr, error) {
	const bits = 63
	switch enum := e.Type.Enum; {
	case enum.Labels == nil:
		return nil, unsupportedf("the order of the enum %s is not known", e.Type.Name)
	case enum.Kind == value.MySQLSet && len(enum.Labels) > bits:
		return apply("enum_number", unsignedType, e), nil
	}
	return apply("enum_number", value.Int8Type, e), nil
}
