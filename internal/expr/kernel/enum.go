package kernel

import (
	"encoding/binary"
	"fmt"

	"github.com/mediator/mediator/internal/value"
)

// LabelError says that a value is not among an enum's labels. The enum may have gained
// that label since it was described.
type LabelError struct {
	Type  value.Type
	Label string
}

func (e *LabelError) Error() string {
	return fmt.Sprintf("invalid input value for enum %s: %q", e.Type.Name, e.Label)
}

// EnumOrder names the OpCollate that sorts by the labels of its own Type.
const EnumOrder = "enum order"

// LabelNumber returns the number of a label of the enum or set t, or a *LabelError.
func LabelNumber(t value.Type, label string) (uint64, error) {
	if t.Enum != nil {
		if n, known := t.Enum.Number(label); known {
			return n, nil
		}
	}
	return 0, &LabelError{Type: t, Label: label}
}

var enumFunctions = map[string]Function{
	// checked_label fails unless its text is a label of the result's enum.
	"checked_label": {Run: func(c *Call) (value.Value, error) {
		_, err := LabelNumber(c.Result, c.Str(0))
		return c.Args[0], err
	}},
	"enum_number": {Run: func(c *Call) (value.Value, error) {
		n, err := LabelNumber(c.Site.ArgType(0), c.Str(0))
		if c.Result.Unsigned {
			return value.OfUnsigned(n), err
		}
		return value.OfInt(int64(n)), err
	}},
}

// enumKey computes an OpCollate of EnumOrder.
var enumKey = Function{Run: func(c *Call) (value.Value, error) {
	n, err := LabelNumber(c.Result, c.Str(0))
	return value.OfBytes(string(binary.BigEndian.AppendUint64(nil, n))), err
}}
