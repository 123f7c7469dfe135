package outline

import (
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// ForeignTo reports whether the statement is a write that a member of dialect d would
// reject or, worse, misread. That can happen only if d is SQLite.
func (o *Outline) ForeignTo(d syntax.Dialect) bool {
	if d != syntax.SQLite || o.Kind != KindWrite || o.script {
		return false
	}
	c := o.src.Over(o.body)
	if c.Ahead(1).Is("or") {
		return false // INSERT OR REPLACE and its kin are SQLite's own.
	}
	if isPostgresOnlyWrite(c) {
		return true
	}
	if o.Dialect == syntax.MySQL && isMySQLOnlyWrite(c) || c.Sees("delete") && c.SeesLater("using") {
		return true
	}
	for returning := false; !c.Done(); c.Next() {
		switch t := c.Peek(); {
		case t.Is("default") && !c.Ahead(1).Is("values"), t.Is("::", "ilike"), c.Sees("now", "("),
			// PostgreSQL's bytes, and a table's alias, which RETURNING does not see there.
			t.Kind == lex.String && o.Dialect == syntax.Postgres && strings.HasPrefix(t.Text, `\x`), returning && t.Is("."):
			return true
		// MySQL's 0x04 and b'1' are numbers or bytes, as their place demands.
		case t.Kind == lex.Bytes && o.Dialect == syntax.MySQL && o.src.BytesForm(t) != syntax.BinaryString && o.src.BytesForm(t) != syntax.HexString:
			return true
		case t.Is("returning"):
			returning = true
		}
	}
	return false
}

// isMySQLOnlyWrite reports whether a write has a form that only MySQL has.
func isMySQLOnlyWrite(c lex.Cursor) bool {
	switch {
	case c.Accept("update"):
		return c.SeesLater("limit") || c.Seek("set", ",", "join") && !c.Sees("set")
	case c.Accept("delete"):
		return !c.Sees("from") || c.SeesLater("limit")
	case !c.Accept("insert"), c.SeesLater("conflict"):
		return false
	}
	if !c.Sees("into") || c.SeesLater("duplicate", "set", "value", "select") {
		return true
	}
	// Of several rows, SQLite tells the id of the last, and MySQL of the first.
	return c.Seek("values") && (c.Sees("values", "(", ")") || c.At(c.After(c.Pos+1)).Is(","))
}

// isPostgresOnlyWrite reports whether a write is a MERGE, or has a write inside its WITH.
func isPostgresOnlyWrite(c lex.Cursor) bool {
	if c.Accept("with") {
		c.Accept("recursive")
		for more := true; more; more = c.Accept(",") {
			_, body, ok := skipCTE(&c)
			if !ok {
				return false
			}
			inner := scanner{Cursor: c, facts: &facts{}}
			inner.Pos = body
			inner.descend(level{statements: true})
			if inner.writes {
				return true
			}
		}
	}
	return c.Sees("merge")
}

// sharedWithSQLite holds the words of pureCalls that may stand before a parenthesis in SQLite,
// with a meaning near enough to that in the other dialects.
var sharedWithSQLite = lex.Words(`
	and as between by case distinct else escape except exists filter from group having in index intersect is join key
	like limit not offset on or over partition regexp then to union using values when where match all
	bit char character dec decimal float numeric time timestamp timestamptz varchar varying binary cast
	int integer bigint mediumint smallint tinyint datetime text

	avg count group_concat max min string_agg sum cume_dist dense_rank first_value lag last_value lead nth_value ntile
	percent_rank rank row_number coalesce if ifnull nullif

	abs acos asin atan atan2 ceil ceiling cos degrees exp floor ln log log10 log2 mod pi pow power radians round sign sin
	sqrt tan trunc sinh cosh tanh asinh acosh atanh

	concat concat_ws hex instr length lower ltrim octet_length quote replace rtrim substr substring trim unhex upper
	date timediff sqlite_version

	json_array json_array_length json_each json_insert json_object json_quote json_remove json_replace
	json_set json_type json_valid jsonb_object`)

// UsesWhatSQLiteLacks reports whether the statement has a function or an operator of its dialect
// that SQLite does not have, or has with another meaning, such as random and format.
func (o *Outline) UsesWhatSQLiteLacks() bool {
	// A path that starts with $ shows that jsonb_set and its kin are meant as SQLite's.
	ownPaths := o.Dialect == syntax.Postgres && o.HasString(func(s string) bool { return strings.HasPrefix(s, "'$") })
	for c := o.head(); !c.Done(); c.Next() {
		switch t := c.Peek(); {
		case t.Is("@>", "<@", "#>", "#>>", "#-", "&&", "?|", "?&"), c.Sees("array", "["):
			return true
		case !t.IsName() || !c.Ahead(1).Is("(") || c.Ahead(-1).Is("into", "."):
		case ownPaths && strings.HasPrefix(t.Text, "jsonb_"):
		case pureCalls[t.Text] && !sharedWithSQLite[t.Text]:
			return true
		}
	}
	return false
}
