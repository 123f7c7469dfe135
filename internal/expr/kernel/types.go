package kernel

import (
	"fmt"
	"strconv"

	"github.com/mediator/mediator/internal/value"
)

// IsNumber reports whether k is Int, Float or Decimal.
func IsNumber(k value.Kind) bool { return k == value.Int || k == value.Float || k == value.Decimal }

// Width is the Size of an Int or a Float, which is 8 unless declared.
func Width(t value.Type) uint8 {
	if t.Size == 0 {
		return 8
	}
	return t.Size
}

// CastTarget writes a type as the target of a cast.
func CastTarget(t value.Type) string {
	switch {
	case t.Collated:
		return t.String() + " COLLATE " + strconv.Quote(t.Collation)
	case t.Kind == value.Decimal && t.Precision > 0:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == value.Text && t.Length > 0 && t.Padded:
		return fmt.Sprintf("char(%d)", t.Length)
	case t.Kind == value.Text && t.Length > 0:
		return fmt.Sprintf("varchar(%d)", t.Length)
	}
	return t.String()
}

// OneIf returns 1 if b is true, and otherwise 0. It compiles to no branch, which hot loops
// rely on.
func OneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
