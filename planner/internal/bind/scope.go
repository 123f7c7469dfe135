package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// field is a named value.
type field struct {
	name string
	expr *expr.Expr
	// untyped is a result column's expression before it was given a default type.
	untyped *expr.Expr
	// hidden is set on a column that can be named, but is no part of *.
	hidden bool
}

// relation is a bound query. Its fields are expressions over node's columns,
// left uncomputed so that an outer query can merge them into its own.
type relation struct {
	node   logical.Node
	fields []field
}

func (r *relation) exprs() []*expr.Expr {
	exprs := make([]*expr.Expr, len(r.fields))
	for i, f := range r.fields {
		exprs[i] = f.expr
	}
	return exprs
}

func (r *relation) names() []string {
	names := make([]string, len(r.fields))
	for i, f := range r.fields {
		names[i] = f.name
	}
	return names
}

// ids returns the fields' columns, for a relation whose fields are plain ones.
func (r *relation) ids() []int { return logical.IDsOf(r.exprs()) }

// source is one item of FROM, as column qualifiers see it.
type source struct {
	name string
	// owners lists what may qualify name: its member and its schema.
	owners []string
	fields []field
	scans  []*logical.Scan
	// stored is set when the item is a member's table.
	stored *logical.Scan
	// item is how FROM writes it. optional is set once an outer join may lack its row.
	item     syntax.From
	optional bool
	// scalar is set on a function whose whole row is its one value.
	scalar bool
}

// scope is what a query block's expressions can name.
type scope struct {
	outer   *scope
	sources []source
	// unqualified holds what unqualified names and * see, a list for each source, and
	// one for the columns that USING merges.
	unqualified [][]field
	// lookups counts the names that have been found here.
	lookups int
	// grouping is set while a subquery is bound. It takes the subquery's aggregates that
	// read only this scope's columns.
	grouping *grouping
}

// trackLookups returns a function that tells the nearest scope, from s outward, in which a
// name has been found since this call. It tells nil if there is none.
func (s *scope) trackLookups() func() *scope {
	before := map[*scope]int{}
	for sc := s; sc != nil; sc = sc.outer {
		before[sc] = sc.lookups
	}
	return func() *scope {
		sc := s
		for sc != nil && sc.lookups == before[sc] {
			sc = sc.outer
		}
		return sc
	}
}

// matching returns the positions of the fields that id names. An exact match
// hides those that differ in case.
func matching(fields []field, id syntax.Ident, d syntax.Dialect) []int {
	var exact, folded []int
	for i, f := range fields {
		if f.name == id.Text {
			exact = append(exact, i)
		} else if (!id.Quoted || d == syntax.MySQL) && strings.EqualFold(f.name, id.Text) {
			folded = append(folded, i)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// candidates returns the values that a column name may mean in s itself.
func (s *scope) candidates(name syntax.Name, d syntax.Dialect) []*expr.Expr {
	lists := s.unqualified
	if len(name) > 1 {
		lists = nil
		for _, src := range s.qualified(name[:len(name)-1]) {
			lists = append(lists, src.fields)
		}
	}
	var found []*expr.Expr
	for _, fields := range lists {
		for _, i := range matching(fields, name.Last(), d) {
			found = append(found, fields[i].expr)
		}
	}
	return found
}

// qualified returns the sources that a qualifier may mean.
func (s *scope) qualified(qualifier syntax.Name) []source {
	var exact, folded []source
	last := qualifier.Last()
	for _, src := range s.sources {
		switch {
		case !src.ownedBy(qualifier[:len(qualifier)-1]):
		case src.name == last.Text:
			exact = append(exact, src)
		case (!last.Quoted || src.foldsName()) && strings.EqualFold(src.name, last.Text):
			folded = append(folded, src)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

func (src source) ownedBy(owners syntax.Name) bool {
	for _, id := range owners {
		if !slices.ContainsFunc(src.owners, func(o string) bool { return strings.EqualFold(o, id.Text) }) {
			return false
		}
	}
	return true
}

// column resolves a column name.
func (s *scope) column(name syntax.Name, d syntax.Dialect) (*expr.Expr, error) {
	var partial *source
	for sc := s; sc != nil; sc = sc.outer {
		found := sc.candidates(name, d)
		if found == nil {
			var err error
			if found, err = sc.implicit(name); err != nil {
				return nil, err
			}
		}
		switch {
		case len(found) == 1 && partial != nil:
			return nil, fmt.Errorf("column %q may be one of %s that its member does not show: qualify it with its table's name or alias", name.String(), partial.name)
		case len(found) == 1:
			sc.lookups++
			return found[0], nil
		case len(found) > 1:
			return nil, member.AmbiguousColumn.Mark(fmt.Errorf("column %q is ambiguous: qualify it with its table's name or alias", name.String()))
		case len(name) > 1 && len(sc.qualified(name[:len(name)-1])) > 0:
			// A table hides those of its name further out.
			return nil, member.UnknownColumn.Mark(fmt.Errorf("column %q does not exist", name.String()))
		case len(name) == 1 && partial == nil:
			partial = sc.partlyHiddenTable()
		}
	}
	if len(name) > 1 {
		return nil, member.UnknownTable.Mark(fmt.Errorf("column %q: FROM has no table %q", name.String(), name[:len(name)-1].String()))
	}
	return nil, member.UnknownColumn.Mark(fmt.Errorf("column %q does not exist", name.String()))
}

// lacksColumn reports whether name can mean no column of s, or of a scope around it.
func (s *scope) lacksColumn(name syntax.Name, d syntax.Dialect) bool {
	return s == nil || s.candidates(name, d) == nil && s.outer.lacksColumn(name, d)
}

// star expands * or t.*.
func (s *scope) star(qualifier syntax.Name) ([]field, error) {
	if len(qualifier) == 0 {
		if len(s.sources) == 0 {
			return nil, fmt.Errorf("* needs a table in FROM")
		}
		return visible(slices.Concat(s.unqualified...)), nil
	}
	found := s.qualified(qualifier)
	if len(found) == 0 && s.outer != nil {
		return s.outer.star(qualifier)
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%s.*: FROM has %d tables of that name", qualifier, len(found))
	}
	return visible(found[0].fields), nil
}

// joinedWith returns the scope of a join of s and other.
func (s *scope) joinedWith(other *scope) (*scope, error) {
	for _, a := range s.sources {
		for _, b := range other.sources {
			if a.name != "" && a.name == b.name && slices.Equal(a.owners, b.owners) {
				return nil, fmt.Errorf("FROM names %q twice: give one an alias", a.name)
			}
		}
	}
	return &scope{outer: s.outer, sources: slices.Concat(s.sources, other.sources), unqualified: slices.Concat(s.unqualified, other.unqualified)}, nil
}

// renamed applies a list of column aliases.
func renamed(owner string, fields []field, names []syntax.Ident) ([]field, error) {
	if n := len(visible(fields)); len(names) > n {
		return nil, fmt.Errorf("%q has %d columns, but %d names are given", owner, n, len(names))
	}
	fields = slices.Clone(fields)
	for i := 0; len(names) > 0; i++ {
		if !fields[i].hidden {
			fields[i].name, names = names[0].Text, names[1:]
		}
	}
	return fields, nil
}

func distinctNames(owner string, fields []field) error {
	seen := map[string]bool{}
	for _, f := range fields {
		if seen[f.name] {
			return fmt.Errorf("%q has two columns named %q: give one an alias", owner, f.name)
		}
		seen[f.name] = true
	}
	return nil
}
