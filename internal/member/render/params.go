package render

import (
	"strconv"
	"strings"
)

// Params collects a statement's arguments. Until the statement is complete
// they appear in it as marks, so that its parts can be repeated or dropped.
type Params struct {
	values []any
	// Prepared is set when the member keeps statements prepared. OneOff is set when this
	// statement's best plan depends on its arguments.
	Prepared, OneOff bool
}

// mark cannot occur in a name or in a literal.
const mark = "\x00"

// Add returns the mark that stands for a driver's value.
func (p *Params) Add(v any) string {
	p.values = append(p.values, v)
	return mark + strconv.Itoa(len(p.values)-1) + mark
}

// resolve replaces the marks by placeholders, in order of appearance.
func (p *Params) resolve(d Dialect, sql string) (string, []any) {
	if len(p.values) == 0 {
		return sql, nil
	}
	var args []any
	named := make([]string, len(p.values))
	parts := strings.Split(sql, mark)
	for i := 1; i < len(parts); i += 2 {
		n, _ := strconv.Atoi(parts[i])
		if parts[i] = named[n]; parts[i] != "" {
			continue
		}
		args = append(args, p.values[n])
		text, numbered := d.Placeholder(len(args))
		parts[i] = text
		if numbered {
			named[n] = text
		}
	}
	return strings.Join(parts, ""), args
}
