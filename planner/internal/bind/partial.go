package bind

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
)

// A partial function is one that we compute for most values, and refuse for others while the
// statement runs. A live plan delegates it where it can, since the member takes all values.
var (
	// partialDocuments refuse some of MariaDB's documents, which are text and may be malformed.
	partialDocuments = []string{
		"json_set", "json_insert", "json_replace", "json_remove", "json_array_append",
		"json_merge_patch", "json_merge_preserve", "json_contains_path", "json_overlaps", "json_depth",
	}
	// partialPatterns refuse some of the paths, patterns or templates in their second operand.
	partialPatterns = []string{
		"@?", "@@", "jsonb_path_exists", "jsonb_path_match", "jsonb_path_query_array", "jsonb_path_query_first",
		"regexp_match", "regexp_split_to_array", "to_char", "to_number", "time_format", "convert_from", "convert_to",
	}
)

// isPartial reports whether e, which is bound as call, may be refused while it is computed.
func isPartial(e syntax.Expr, call *expr.Expr) bool {
	switch e := e.(type) {
	case *syntax.Binary:
		return slices.Contains(partialPatterns, e.Op) && !isLiteral(e.Right)
	case *syntax.Call:
		// The templates for dates are nearly complete, and a member may be in another zone.
		if e.Name == "to_char" && (len(call.Args) == 0 || kernel.IsTemporal(call.Args[0].Type.Kind)) {
			return false
		}
		return slices.Contains(partialDocuments, e.Name) || slices.Contains(partialPatterns, e.Name) && len(e.Args) > 1 && !isLiteral(e.Args[1])
	}
	return false
}

func isLiteral(e syntax.Expr) bool {
	if cast, ok := e.(*syntax.Cast); ok {
		return isLiteral(cast.Arg)
	}
	_, ok := e.(*syntax.Literal)
	return ok
}

// preferMember returns e as its member computes it if e is partial, and otherwise bound.
func (x *exprBinder) preferMember(e syntax.Expr, bound *expr.Expr) *expr.Expr {
	b := x.binder
	if b.mode.Own || b.req.Probe == nil || b.req.ForceIndex || b.req.Bands != nil || !isPartial(e, bound) {
		return bound
	}
	b.hasPartial = true
	if !b.mode.prefersMember {
		return bound
	}
	column, err := x.delegate(e)
	if err != nil || column == nil {
		return bound
	}
	b.delegated = true
	return column
}
