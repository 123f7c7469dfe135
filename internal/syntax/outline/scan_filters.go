package outline

import "github.com/mediator/mediator/internal/syntax/internal/lex"

// Subject is what a column of a member's catalog holds.
type Subject uint8

// The subjects.
const (
	TableSubject Subject = iota + 1
	SchemaSubject
	DatabaseSubject
)

var subjects = map[string]Subject{
	"table_name": TableSubject, "tablename": TableSubject, "relname": TableSubject,
	"table_schema": SchemaSubject, "schemaname": SchemaSubject, "nspname": SchemaSubject, "constraint_schema": SchemaSubject,
	"table_catalog": DatabaseSubject, "constraint_catalog": DatabaseSubject,
}

// Filter is a condition of a catalog query, such as table_name = $1.
type Filter struct {
	Subject Subject
	// Param is the index of the argument that the column must equal. If it is -1, the
	// column must equal Text.
	Param int
	Text  string
}

// Filters lists the conditions that say what a catalog query is about. A query with OR or
// UNION has none.
func (o *Outline) Filters() []Filter {
	var filters []Filter
	for c := o.src.Over(o.body); !c.Done(); {
		if c.Sees("or") || c.Sees("union") {
			return nil
		}
		if !c.Next().Is("where", "and") {
			continue
		}
		c.SkipAny("(")
		column := c.DottedName()
		if column == nil || !c.Accept("=") {
			continue
		}
		operand, subject := c.Next(), subjects[lex.FoldASCII(column.Last().Text)]
		if c.Accept("::") {
			c.Next()
		}
		switch {
		case subject == 0, c.Peek().Kind == lex.Symbol && !c.Sees(")"):
		case operand.Kind == lex.Param:
			filters = append(filters, Filter{Subject: subject, Param: int(operand.Link)})
		case operand.Kind == lex.String:
			filters = append(filters, Filter{Subject: subject, Param: -1, Text: operand.Text})
		}
	}
	return filters
}
