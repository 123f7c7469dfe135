package value

import (
	"fmt"
	"strings"
)

// ParseRow reads PostgreSQL's text for a row of so many fields. Each is a Text or NULL.
func ParseRow(text string, width int) ([]Value, error) {
	rest, ok := strings.CutPrefix(strings.TrimLeft(text, blanks), "(")
	fields := make([]Value, width)
	for i := 0; i < width && ok; i++ {
		if i > 0 {
			rest, ok = strings.CutPrefix(rest, ",")
		}
		if ok {
			fields[i], rest, ok = CutField(rest, ",)")
		}
	}
	if !ok || strings.TrimRight(rest, blanks) != ")" {
		return nil, fmt.Errorf("malformed record literal: %.80q is not a row of %d fields", text, width)
	}
	return fields, nil
}

// CutField reads a field of a row, or a bound of a range, up to the first of the bytes in
// ends that stands outside quotes. It is NULL if it is empty. ok is false if no end comes.
func CutField(text, ends string) (field Value, rest string, ok bool) {
	var out []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text), c == '"' && quoted && strings.HasPrefix(text[i+1:], `"`):
			i++
			out = append(out, text[i])
		case c == '"':
			quoted = !quoted
		case quoted || strings.IndexByte(ends, c) < 0:
			out = append(out, c)
		case i == 0:
			return Value{}, text, true
		default:
			return OfText(string(out)), text[i:], true
		}
	}
	return Value{}, "", false
}

// RowString is PostgreSQL's text for a row whose fields are Texts or NULL.
func RowString(fields []Value) string {
	out := []byte{'('}
	for i, f := range fields {
		if i > 0 {
			out = append(out, ',')
		}
		out = AppendField(out, f, "(),")
	}
	return string(append(out, ')'))
}

var fieldEscapes = strings.NewReplacer(`"`, `""`, `\`, `\\`)

// AppendField appends a Text or NULL as CutField reads it. It is quoted if it has any of
// the bytes in special.
func AppendField(buf []byte, v Value, special string) []byte {
	if s := v.Str; !v.IsNull() && (s == "" || strings.ContainsAny(s, special) || strings.ContainsAny(s, `"\`+blanks)) {
		return append(append(append(buf, '"'), fieldEscapes.Replace(s)...), '"')
	}
	return append(buf, v.Str...)
}
