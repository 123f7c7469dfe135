package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// A member finds more names in a table than * shows. None of them may be taken for
// a column of an outer query: tenant IN (SELECT tenant FROM t) would always be true.

func visible(fields []field) []field {
	isHidden := func(f field) bool { return f.hidden }
	if !slices.ContainsFunc(fields, isHidden) {
		return fields
	}
	return slices.DeleteFunc(slices.Clone(fields), isHidden)
}

// common lists the names by which a NATURAL join joins s to right.
func (s *scope) common(right *scope, d syntax.Dialect) (names []syntax.Ident) {
	others := visible(slices.Concat(right.unqualified...))
	for _, f := range visible(slices.Concat(s.unqualified...)) {
		if id := (syntax.Ident{Text: f.name}); matching(others, id, d) != nil {
			names = append(names, id)
		}
	}
	return names
}

// implicitNames are those that a table may have although no catalog lists them.
var implicitNames = map[syntax.Dialect][]string{
	syntax.Postgres: {"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"},
	syntax.MySQL:    {"_rowid", "my_row_id"},
	syntax.SQLite:   {"rowid", "_rowid_", "oid"},
}

// implicit returns the keys that an implicit name stands for in s. It fails if the
// name may mean anything else there.
func (s *scope) implicit(name syntax.Name) (found []*expr.Expr, _ error) {
	sources, word := s.sources, strings.ToLower(name.Last().Text)
	if len(name) > 1 {
		sources = s.qualified(name[:len(name)-1])
	}
	for _, src := range sources {
		if src.stored == nil || src.stored.Member == nil {
			continue
		}
		t, d := src.stored.Table, src.stored.Member.Syntax
		// MySQL makes my_row_id only for a table without a key.
		if t.View || !slices.Contains(implicitNames[d], word) || word == "my_row_id" && t.Key != nil {
			continue
		}
		if !isRowID(t, d) {
			return nil, unsupported(fmt.Sprintf("the system column %s of %s", word, src.name))
		}
		found = append(found, src.fields[t.Key[0]].expr)
	}
	return found, nil
}

// isRowID reports whether t's key is surely what its member calls the row's id.
func isRowID(t *schema.Table, d syntax.Dialect) bool {
	if len(t.Key) != 1 {
		return false
	}
	key := t.Columns[t.Key[0]]
	if d == syntax.SQLite {
		return key.Name == t.Writing.Auto
	}
	rival := slices.ContainsFunc(t.Indexes, func(ix schema.Index) bool { return ix.Unique && !slices.Equal(ix.Columns, t.Key) })
	return d == syntax.MySQL && !rival && (key.Type.Kind == value.Int || key.Type.Unsigned)
}

// partlyHiddenTable returns a table of s that may have columns which we cannot see, or nil.
func (s *scope) partlyHiddenTable() *source {
	for i, src := range s.sources {
		if src.stored != nil && src.stored.Table.Partial {
			return &s.sources[i]
		}
	}
	return nil
}

// foldsName reports whether src's member ignores the case of tables' names and aliases.
func (src source) foldsName() bool {
	return src.stored != nil && src.stored.Member != nil && src.stored.Member.FoldsNames()
}
