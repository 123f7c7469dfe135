package parse

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// DeclaredTable is a table as CREATE TABLE would give it, for a member that has
// no catalog to ask.
type DeclaredTable struct {
	Name    syntax.Name
	Columns []DeclaredColumn
	// Key is the primary key, and Unique lists the other keys.
	Key    []string
	Unique [][]string
}

// DeclaredColumn is a column of a DeclaredTable.
type DeclaredColumn struct {
	Name              string
	Type              syntax.TypeName
	Unsigned, NotNull bool
}

// Declaration reads "name (column type [PRIMARY KEY] [NOT NULL] [UNIQUE], ...)".
// The list may also hold PRIMARY KEY (columns) and UNIQUE (columns).
func Declaration(text string, d syntax.Dialect) (*DeclaredTable, error) {
	src, err := lex.Tokenize(text, 0, d.LexerDialect())
	if err != nil {
		return nil, err
	}
	c := src.All()
	if !c.Peek().IsName() {
		return nil, syntax.ErrorAt(text, 0, "expected a table's name")
	}
	t := &DeclaredTable{Name: c.DottedName()}
	c.Expect("(")
	for more := true; more && c.Err == nil; more = c.Accept(",") {
		switch {
		case c.Accept("primary", "key"):
			t.Key = declaredNames(&c)
		case c.Accept("unique"):
			t.Unique = append(t.Unique, declaredNames(&c))
		default:
			declaredColumn(&c, t)
		}
	}
	c.Expect(")")
	c.ExpectEnd()
	return t, c.Err
}

func declaredName(c *lex.Cursor) string {
	if !c.Peek().IsName() {
		c.Expected("a column's name")
		return ""
	}
	return c.Ident(c.Next()).Text
}

func declaredNames(c *lex.Cursor) (names []string) {
	c.Expect("(")
	for more := true; more; more = c.Accept(",") {
		names = append(names, declaredName(c))
	}
	c.Expect(")")
	return names
}

func declaredColumn(c *lex.Cursor, t *DeclaredTable) {
	column, typed := DeclaredColumn{Name: declaredName(c)}, false
	if column.Type, typed = scalarType(c); !typed {
		c.Expected("a type")
	}
	column.Type.Array, column.Unsigned = c.Accept("[", "]"), c.Accept("unsigned")
	for {
		switch {
		case c.Accept("primary", "key"):
			t.Key = []string{column.Name}
		case c.Accept("unique"):
			t.Unique = append(t.Unique, []string{column.Name})
		case c.Accept("not", "null"):
			column.NotNull = true
		default:
			t.Columns = append(t.Columns, column)
			return
		}
	}
}
