package member

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// A correlated subquery is run once for all outer rows. Each key of its read holds the outer
// values of one row, as the text of an array. The subquery stays as it was written, and stands
// under LATERAL after tables that give those values the names by which it knows them.

// OuterColumn is a column of an enclosing query.
type OuterColumn struct {
	// Table is empty for a name that has no qualifier.
	Table, Name string
	// Type is in the member's SQL.
	Type string
}

// outerValues names the key for which a correlated subquery is run.
const outerValues = "_mediator_outer_values"

// writeOuterScopes writes what comes before a correlated subquery, and returns what comes after.
func writeOuterScopes(text *schema.Computed, columns []OuterColumn) (closing string) {
	lists := map[string][]string{}
	for i, c := range columns {
		item := fmt.Sprintf("(%s::text[])[%d]::%s AS %s", outerValues, i+1, c.Type, syntax.Quote(syntax.Postgres, c.Name))
		lists[c.Table] = append(lists[c.Table], item)
	}
	text.Write(" SELECT _mediator_rows.* FROM pg_catalog.unnest(")
	text.Append(&schema.Computed{Parts: []string{"", "::text[]) " + outerValues}, Holes: []*expr.Expr{schema.OuterValues}})
	for _, table := range slices.Sorted(maps.Keys(lists)) {
		if table != "" {
			text.Write(", LATERAL (SELECT " + strings.Join(lists[table], ", ") + ") " + syntax.Quote(syntax.Postgres, table))
		}
	}
	if lists[""] == nil {
		text.Write(", LATERAL (")
		return ") _mediator_rows"
	}
	// These are further in, so that they hide the qualified columns of the same names.
	text.Write(", LATERAL (SELECT _mediator_rows.* FROM (SELECT " + strings.Join(lists[""], ", ") + ") _mediator_bare, LATERAL (")
	return ") _mediator_rows) _mediator_rows"
}
