package outline

import "github.com/mediator/mediator/internal/syntax/internal/lex"

// Given is a number, a string or a placeholder within a value that a write stores.
type Given struct {
	// Table is the last part of the name of the table written.
	Table string
	// Column names the column that stores the value. If it is empty, Position is that
	// column's place in the table, from 0.
	Column   string
	Position int
	// Arg is the index into Params of a placeholder. If it is -1, Text is a decoded string
	// or, if Number is set, a number as it was written.
	Text   string
	Number bool
	Arg    int
	// Alone is set when it is the whole value, but for a sign.
	Alone bool
	// Factor is set when it is an operand of * or /.
	Factor bool
}

// Givens lists the Givens in an INSERT's rows and in the assignments of SET, leaving out
// subqueries. It reads the forms that SQLite has, in scripts too.
func (o *Outline) Givens() (all []Given) {
	for c := o.src.Over(o.body); !c.Done(); c.Next() {
		table, givens := readGivens(takeUntil(&c, ";"))
		for _, g := range givens {
			g.Table = table
			all = append(all, g)
		}
	}
	return all
}

func readGivens(c lex.Cursor) (table string, all []Given) {
	if !c.Peek().Is("insert", "replace", "update", "with") {
		return "", nil
	}
	target := func() {
		if name := c.DottedName(); name != nil {
			table = name.Last().Text
		}
	}
	var columns []string
	for inserts := false; !c.Done(); {
		switch {
		case !inserts && c.Accept("update"):
			if c.Accept("or") {
				c.Next()
			}
			target()
		case c.Accept("into"):
			target()
			if c.Accept("as") {
				c.Next()
			}
			inserts = true
			if c.Sees("(") {
				columns = readNames(c.Inside())
				c.Step()
			}
		case inserts && c.Accept("values"):
			for ; c.Sees("("); c.Accept(",") {
				all = givenRow(c.Inside(), all, columns)
				c.Step()
			}
		case inserts && c.Accept("select"):
			c.SkipAny("all", "distinct")
			all = givenRow(takeUntil(&c, "from", "where", "union", "on", "returning"), all, columns)
		case c.Accept("set"):
			list := takeUntil(&c, "where", "returning", "on")
			for _, item := range commaParts(&list) {
				all = givenAssignment(item, all)
			}
		default:
			c.Step()
		}
	}
	return table, all
}

func readNames(c lex.Cursor) (names []string) {
	for _, item := range commaParts(&c) {
		names = append(names, item.Peek().Text)
	}
	return names
}

func givenRow(c lex.Cursor, all []Given, columns []string) []Given {
	for i, item := range commaParts(&c) {
		place := Given{Position: i}
		if i < len(columns) {
			place.Column = columns[i]
		}
		if item.Sees("*") || item.At(item.End-1).Is("*") {
			break // The positions of the rest are not known.
		}
		all = givenValue(takeUntil(&item, "as"), all, place)
	}
	return all
}

func givenAssignment(c lex.Cursor, all []Given) []Given {
	target := takeUntil(&c, "=")
	c.Next()
	switch {
	case !target.Sees("("):
		return givenValue(takeUntil(&c, "from"), all, Given{Column: target.At(target.End - 1).Text})
	case c.Sees("(") && !c.EnclosesQuery(c.Pos):
		return givenRow(c.Inside(), all, readNames(target.Inside()))
	}
	return all
}

func givenValue(c lex.Cursor, all []Given, place Given) []Given {
	c.SkipAny("-", "+")
	for place.Alone = c.Pos+1 == c.End; !c.Done(); {
		if c.EnclosesQuery(c.Pos) {
			c.Step()
			continue
		}
		g := place
		g.Factor = c.Ahead(-1).Is("*", "/") || c.Ahead(1).Is("*", "/")
		switch t := c.Next(); t.Kind {
		case lex.Param:
			g.Arg = int(t.Link)
		case lex.Number, lex.String:
			g.Text, g.Number, g.Arg = t.Text, t.Kind == lex.Number, -1
		default:
			continue
		}
		all = append(all, g)
	}
	return all
}
