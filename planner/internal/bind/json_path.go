package bind

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
)

// withoutPathCast returns the operands of a function or an operator, without a cast to
// jsonpath where it takes a path. We have no values of that type, and read a path's text.
func withoutPathCast(name string, operands ...syntax.Expr) []syntax.Expr {
	takesPath := name == "@?" || name == "@@" || strings.HasPrefix(name, "jsonb_path_")
	if !takesPath || len(operands) < 2 {
		return operands
	}
	if cast, ok := operands[1].(*syntax.Cast); ok && cast.Type.Name == "jsonpath" && !cast.Type.Array && cast.Type.Args == nil {
		operands = slices.Clone(operands)
		operands[1] = cast.Arg
	}
	return operands
}
