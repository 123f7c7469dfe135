package sqlgen

import "slices"

// column is a value that an expression can name.
type column struct {
	// sql spells it, and name is what a select list calls it. A computed
	// grouping key has no name.
	sql, name string
	typ       typ
	// local is set if a subquery could mistake or reject that spelling.
	local bool
	// stored is set for a table's own column.
	stored bool
}

// relation is a query, or an item of FROM.
type relation struct {
	sql     string
	columns []column
	// star is what * stands for.
	star []column
	// key tells its rows apart. It is nil if nothing is known to.
	key     []column
	ordered bool
	// tied is set if it ends in WITH TIES, which picks rows but leaves their order open.
	tied bool
}

// beside joins two relations, as sql spells it.
func (r relation) beside(other relation, sql string) relation {
	joined := relation{sql: sql, columns: slices.Concat(r.columns, other.columns), star: slices.Concat(r.star, other.star)}
	if r.key != nil && other.key != nil {
		joined.key = slices.Concat(r.key, other.key)
	}
	return joined
}

// aliased makes an item of FROM out of a source with some columns.
func aliased(sql, alias string, columns []column) relation {
	columns = each(columns, func(c column) column { return column{sql: alias + "." + c.name, name: c.name, typ: c.typ} })
	return relation{sql: sql, columns: columns, star: columns}
}

func (t *Table) relation(alias string) relation {
	r := aliased(t.Name+" "+alias, alias, each(t.fields, func(f field) column { return column{name: f.name, typ: f.typ} }))
	for i := range r.columns {
		r.columns[i].stored = true
	}
	if t.key > 0 {
		r.key = r.columns[:t.key]
	}
	return r
}

// withWholeRow lets expressions name the whole row of an item of FROM.
func (g *generator) withWholeRow(r relation, alias string) relation {
	// Of a computed zero and minus zero either may come, and the row's text would tell which.
	if g.postgres() && !slices.ContainsFunc(ofTypes(r.star, float, inexact), func(c column) bool { return !c.stored }) {
		r.columns = append(slices.Clip(r.columns), column{sql: alias, typ: wholeRow})
	}
	return r
}

// scope is what an expression may use.
type scope struct {
	// columns are its own query's, and outer those of the queries around it.
	columns, outer []column
	key            []column
	// rows is the scope of aggregates' arguments, where aggregates are allowed.
	rows *scope
	// windows collects named windows, where window functions are allowed.
	windows *[]string
	// flat forbids subqueries.
	flat bool
	// read is set when one of columns is used.
	read *bool
}

func (s scope) markRead() {
	if s.read != nil {
		*s.read = true
	}
}

// visible lists what a subquery may refer to.
func (s scope) visible() []column {
	return append(filter(s.columns, func(c column) bool { return !c.local }), s.outer...)
}

func ofTypes(columns []column, wanted ...typ) []column {
	return filter(columns, func(c column) bool { return slices.Contains(wanted, c.typ) })
}

func named(columns []column, name string) []column {
	return filter(columns, func(c column) bool { return c.name == name })
}

func sqlOf(columns []column) []string { return each(columns, func(c column) string { return c.sql }) }

func namesOf(columns []column) []string {
	return each(columns, func(c column) string { return c.name })
}

func typesOf(columns []column) []typ { return each(columns, func(c column) typ { return c.typ }) }
