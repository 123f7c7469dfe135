package syntax

// Given is a number, a string or a placeholder in a value that a write stores.
type Given struct {
	// Table is the last part of the name of the table written.
	Table string
	// Column is the value's, or else empty, and Position then counts the table's columns from 0.
	Column   string
	Position int
	// Text is a number as written or a string decoded, unless Arg indexes Params. Else that is -1.
	Text   string
	Number bool
	Arg    int
	// Alone is set when it is the whole value, but for a sign.
	Alone bool
	// Factor is set when it is an operand of * or /.
	Factor bool
}

// Givens lists what an INSERT's rows and the assignments of SET are made of,
// without their subqueries. It takes the forms that SQLite has, in scripts too.
func (o *Outline) Givens() (all []Given) {
	for c := o.src.cursor(o.body); !c.done(); c.next() {
		table, givens := c.until(";").givens()
		for _, g := range givens {
			g.Table = table
			all = append(all, g)
		}
	}
	return all
}

func (c cursor) givens() (table string, all []Given) {
	if !c.peek().is("insert", "replace", "update", "with") {
		return "", nil
	}
	target := func() {
		if name := c.dottedName(); name != nil {
			table = name.Last().Text
		}
	}
	var columns []string
	for inserts := false; !c.done(); {
		switch {
		case !inserts && c.accept("update"):
			if c.accept("or") {
				c.next()
			}
			target()
		case c.accept("into"):
			if target(); c.accept("as") {
				c.next()
			}
			if inserts = true; c.sees("(") {
				columns = c.inside().names()
				c.step()
			}
		case inserts && c.accept("values"):
			for ; c.sees("("); c.accept(",") {
				all = c.inside().givenRow(all, columns)
				c.step()
			}
		case inserts && c.accept("select"):
			c.skipAny("all", "distinct")
			all = c.until("from", "where", "union", "on", "returning").givenRow(all, columns)
		case c.accept("set"):
			list := c.until("where", "returning", "on")
			for _, item := range list.commaParts() {
				all = item.givenAssignment(all)
			}
		default:
			c.step()
		}
	}
	return table, all
}

// until takes the tokens before one of the given ones.
func (c *cursor) until(texts ...string) cursor {
	start := c.pos
	c.seek(texts...)
	return c.cursor(span{start, c.pos})
}

func (c cursor) names() (names []string) {
	for _, item := range c.commaParts() {
		names = append(names, item.peek().text)
	}
	return names
}

func (c cursor) givenRow(all []Given, columns []string) []Given {
	for i, item := range c.commaParts() {
		place := Given{Position: i}
		if i < len(columns) {
			place.Column = columns[i]
		}
		if item.sees("*") || item.at(item.end-1).is("*") {
			break // The positions of the rest are not known.
		}
		all = item.until("as").givenValue(all, place)
	}
	return all
}

func (c cursor) givenAssignment(all []Given) []Given {
	target := c.until("=")
	switch c.next(); {
	case !target.sees("("):
		return c.until("from").givenValue(all, Given{Column: target.at(target.end - 1).text})
	case c.sees("(") && !c.enclosesQuery(c.pos):
		return c.inside().givenRow(all, target.inside().names())
	}
	return all
}

func (c cursor) givenValue(all []Given, place Given) []Given {
	c.skipAny("-", "+")
	for place.Alone = c.pos+1 == c.end; !c.done(); {
		if c.enclosesQuery(c.pos) {
			c.step()
			continue
		}
		g := place
		g.Factor = c.ahead(-1).is("*", "/") || c.ahead(1).is("*", "/")
		switch t := c.next(); t.kind {
		case paramToken:
			g.Arg = int(t.link)
		case numberToken, stringToken:
			g.Text, g.Number, g.Arg = t.text, t.kind == numberToken, -1
		default:
			continue
		}
		all = append(all, g)
	}
	return all
}
