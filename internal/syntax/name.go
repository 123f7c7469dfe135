package syntax

import "strings"

// Ident is one name, decoded. In the Postgres dialect an unquoted one is
// already folded to lower case.
type Ident struct {
	Text   string
	Quoted bool
}

// Name is a dotted name, outermost part first.
type Name []Ident

func (n Name) String() string {
	parts := make([]string, len(n))
	for i, id := range n {
		parts[i] = id.Text
	}
	return strings.Join(parts, ".")
}

// Last is the innermost part.
func (n Name) Last() Ident { return n[len(n)-1] }

// Quote returns name as a quoted identifier. SQLite gets backticks, because it
// reads an unknown "name" as a string.
func Quote(d Dialect, name string) string {
	if d == Postgres {
		return Enclose(`"`, name)
	}
	return Enclose("`", name)
}

// Enclose puts text between two quotes, and doubles each such quote inside it.
func Enclose(quote, text string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}
