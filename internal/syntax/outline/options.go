package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// ParseOptions reads a USING list on its own, with or without the word USING.
func ParseOptions(text string) ([]syntax.Option, error) { return optionsFrom(text, 0, syntax.Postgres) }

func optionsFrom(text string, offset int, d syntax.Dialect) ([]syntax.Option, error) {
	src, err := lex.Tokenize(text, offset, d)
	if err != nil || len(src.Tokens) == 0 {
		return nil, err
	}
	c := src.All()
	c.Accept("using")
	options := ReadOptions(&c)
	c.ExpectEnd()
	if c.Err != nil {
		return nil, c.Err
	}
	return options, nil
}

// ReadOptions reads a list of key = value pairs, separated by commas or AND. Package parse
// reads WITH lists with it.
func ReadOptions(c *lex.Cursor) []syntax.Option {
	var options []syntax.Option
	for more := true; more; more = c.AcceptAny("and", ",") {
		if c.Peek().Kind != lex.Word {
			c.Expected("an option's name")
		}
		key := c.Next().Text
		c.Expect("=")
		options = append(options, syntax.Option{Key: key, Value: optionValue(c)})
	}
	return options
}

func optionValue(c *lex.Cursor) string {
	if kind := c.Ahead(1).Kind; (kind == lex.String || kind == lex.Number) && c.Accept("interval") {
		amount := c.Next().Text
		if unit := c.Peek(); unit.Kind == lex.Word && !unit.Is("and") {
			return amount + " " + c.Next().Text
		}
		return amount
	}
	sign := ""
	if c.Ahead(1).Kind == lex.Number && c.Accept("-") {
		sign = "-"
	}
	t := c.Peek()
	switch {
	case t.Kind == lex.Number && c.Ahead(1).Kind == lex.Word && c.Ahead(1).Start == t.End:
		c.Pos++
		return sign + t.Text + c.Next().Text // 5s
	case t.Kind == lex.Number || t.Kind == lex.String:
		return sign + c.Next().Text
	case t.IsName():
		return c.Ident(c.Next()).Text
	}
	c.Expected("a word, a number, a string or an INTERVAL")
	return ""
}
