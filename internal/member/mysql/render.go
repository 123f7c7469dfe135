package mysql

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

func (*dialect) Rules() render.Rules {
	// A chunk stays within the range optimizer's memory and a 4 MB packet.
	return render.Rules{
		ChunkKeys: 10000, ChunkBytes: 512 << 10, NullsLow: true, Double: "(%s + 0e0)",
		Coerces: true, AssignsInTurn: true, Defaults: true, DefaultRow: " () VALUES ()",
		UpdateLock: " FOR UPDATE", ShareLock: " LOCK IN SHARE MODE", LimitsBranch: true,
	}
}

func (*dialect) Quote(name string) string { return Quote(name) }

func (*dialect) Read(c schema.Column, ref string) string { return ReadExpr(c, ref) }

func (*dialect) Fetch(o render.Operand, form string) string {
	if o.Type.Kind == value.Date || o.Type.Kind == value.Timestamp {
		return "CAST(" + form + " AS CHAR)"
	}
	return form
}

func (*dialect) Operand(c schema.Column, ref string) render.Operand {
	if c.Computed != nil && c.Type.Kind != value.Int {
		// The server may compare more digits than it shows.
		return render.Operand{Column: c, Present: ref}
	}
	o := render.Plain(c, ref)
	switch c.Type.Kind {
	case value.Text:
		o = textOperand(c, ref)
	case value.Int, value.Decimal:
		if form := ReadExpr(c, ref); form != ref {
			o = render.Plain(c, form)
			o.Present = ref
			if c.Type.Name == "year" {
				o.Probe = ref
			}
		}
	case value.Float:
		// Adding zero also makes one group of 0 and -0.
		o = render.Plain(c, "("+ref+" + 0e0)")
		if !c.Traits.Has(inexact) {
			o.Probe, o.Ranges = ref, true
		}
	case value.Date, value.Timestamp:
		if c.Type.Quirks.Has(value.ZeroDates) {
			o = zeroDateOperand(c, ref)
			break
		}
		valid := fmt.Sprintf("YEAR(%[1]s) * MONTH(%[1]s) * DAYOFMONTH(%[1]s) > 0", ref)
		o = render.Plain(c, "IF("+valid+", "+ref+", NULL)")
		o.Probe, o.Ranges, o.Valid = ref, true, valid
	case value.TimestampTZ:
		// The bare column is compared in the session's zone, whichever that is.
		o = render.Plain(c, "NULLIF(UNIX_TIMESTAMP("+ref+"), 0)")
		if c.Type.Quirks.Has(value.ZeroDates) {
			// It is NULL where it was, and a zero date has the number that we give it.
			o = render.Plain(c, fmt.Sprintf("IF(UNIX_TIMESTAMP(%[1]s) = 0, %[2]d, UNIX_TIMESTAMP(%[1]s))", ref, value.ZeroDate/value.Second))
		}
		o.Probe, o.Ranges, o.Slack = ref, true, 16*value.Hour
	case value.UUID:
		o = render.Plain(c, "CAST(CAST("+ref+" AS CHAR CHARACTER SET ascii) AS BINARY)")
		o.Present, o.Probe = ref, ref
	case value.JSON, value.Opaque:
		o.Equal, o.Sort = "", ""
	}
	o.Long = c.Traits.Has(long)
	return o
}

// charset is the character set of a text column.
func charset(c schema.Column) string {
	if c.Family == "" {
		return "utf8mb4"
	}
	name, _, _ := strings.Cut(c.Family, "_")
	return name
}

func textOperand(c schema.Column, ref string) render.Operand {
	text := ref
	if c.Type.Name == "char" {
		text = "RTRIM(" + ref + ")" // PAD_CHAR_TO_FULL_LENGTH shows the padding.
	}
	if charset(c) != "utf8mb4" {
		text = "CONVERT(" + text + " USING utf8mb4)"
	}
	o := render.Operand{Column: c, Present: ref, Like: "CONCAT(" + text + ") COLLATE utf8mb4_bin"}
	if c.Traits.Has(codePoint) && !c.Traits.Has(recoded) {
		o.Equal, o.Sort = ref, ref
	} else {
		o.Equal, o.Probe = "CAST("+text+" AS BINARY)", ref
		o.Sort = o.Equal
	}
	if c.Traits.Has(padded) {
		o.Probe = ""
	}
	if c.Family != "" && charset(c) == "utf8mb4" {
		o.Adopt = "CONVERT(%s USING utf8mb4) COLLATE " + c.Family
	}
	return o
}

// holds reports whether a character set surely has every character of s.
// Comparing a column with text that it cannot hold is an error.
func holds(charset, s string) bool {
	lacks := func(r rune) bool { return r >= utf8.RuneSelf }
	switch charset {
	case "utf8mb4", "utf16", "utf16le", "utf32":
		return utf8.ValidString(s)
	case "utf8mb3", "utf8", "ucs2":
		lacks = func(r rune) bool { return r > 0xffff }
	case "latin1":
		lacks = func(r rune) bool {
			_, ok := charmap.Windows1252.EncodeRune(r)
			return !ok && !strings.ContainsRune("\u0081\u008d\u008f\u0090\u009d", r)
		}
	case "swe7", "binary":
		return false
	case "sjis", "ujis":
		// These spell a backslash in more ways than one.
		lacks = func(r rune) bool { return r >= utf8.RuneSelf || r == '\\' || r == '~' }
	}
	return utf8.ValidString(s) && !strings.ContainsFunc(s, lacks)
}

// longestProbe keeps a huge value from being sent twice.
const longestProbe = 32 << 10

func (*dialect) Probes(o render.Operand, v value.Value) bool {
	if len(v.Str) > longestProbe {
		return false
	}
	switch v.Kind {
	case value.Text:
		// An index on an enum or a set takes digits for a position.
		listed := o.Type.Name == "enum" || o.Type.Name == "set"
		return holds(charset(o.Column), v.Str) && (!listed || strings.Trim(v.Str, "0123456789+- ") != "")
	case value.Int:
		return v.Int > 1900 && v.Int < 2156 // Only a YEAR has a probe.
	case value.TimestampTZ:
		return v.Int > 2*value.Day && v.Int < (1<<31)*value.Second-2*value.Day
	}
	return true
}

func (*dialect) Collated(o render.Operand, collation string, values []value.Value) (render.Operand, bool) {
	if collation == kernel.EnumOrder {
		// Labels would be written as text, which does not compare with a number.
		return render.Operand{Column: o.Column, Present: o.Present, Sort: "CAST(" + o.Present + " AS UNSIGNED)"}, values == nil && o.Type.Enum != nil
	}
	set := charset(o.Column)
	unicode := set == "ascii" || strings.HasPrefix(set, "utf8")
	if o.Type.Kind != value.Text || o.Type.Collation != collation || !strings.HasSuffix(collation, "_ci") && !strings.HasSuffix(collation, "_bin") || !unicode && set != "latin1" {
		return o, false
	}
	sql := o.Present
	if o.Computed != nil {
		// A computed value's collation may bind as weakly as that of the literal that it is
		// compared with, which differs.
		sql += " COLLATE " + collation
	}
	// An enum sorts by position, and the padding of a CHAR may show.
	if o.Type.Name == "enum" || o.Type.Name == "set" || o.Type.Name == "char" {
		sql = "RTRIM(" + sql + ")"
	}
	if unicode && slices.ContainsFunc(values, func(v value.Value) bool { return !holds(set, v.Str) }) {
		o.Family = "utf8mb4" + strings.TrimPrefix(collation, set)
		sql = "CONVERT(" + sql + " USING utf8mb4) COLLATE " + o.Family
	}
	native := render.Plain(o.Column, sql)
	native.Present, native.Like, native.Long = o.Present, "CONCAT("+sql+")", o.Long
	native.Traits |= collated
	if o.Type.Name == "char" && o.Family == collation {
		native.Probe = o.Probe
	}
	return native, true
}

func (*dialect) Like(_ *render.Params, o render.Operand, pattern render.Pattern, not bool) (string, error) {
	if !utf8.ValidString(string(pattern)) {
		return "", errEncoding
	}
	if o.Traits.Has(collated) && !holds(charset(o.Column), string(pattern)) {
		return fmt.Sprintf("(%s IS NOT NULL AND %t)", o.Present, not), nil
	}
	// The meaning of a backslash depends on sql_mode.
	test := " LIKE " + TextLiteral(pattern.Translate("%", "_", "%_!", "!", "")) + " ESCAPE '!'"
	if not {
		return o.Like + " NOT" + test, nil
	}
	// No index serves o.Like, but one finds the pattern's first letters and digits.
	prefix := string(pattern[:len(pattern)-len(strings.TrimLeft(string(pattern), alphanumeric))])
	if len(prefix) < 2 || !holds(charset(o.Column), prefix) {
		return o.Like + test, nil
	}
	// The prefix's last character is left out, since the server's range can miss an emoji right
	// after its prefix.
	return o.Present + " LIKE " + TextLiteral(prefix[:len(prefix)-1]+"%") + " AND " + o.Like + test, nil
}

const alphanumeric = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// The most that a DECIMAL holds.
const maxPrecision, maxScale = 65, 30

func digits(t value.Type) (precision, scale int32) {
	if t.Kind == value.Int {
		return render.IntDigits, 0
	}
	return t.Precision, t.Scale
}

func (*dialect) Arithmetic(op string, t value.Type, l, r render.Operand) (render.Operand, bool) {
	if t.Kind == value.Int {
		sql := "(CAST(" + l.Sort + " AS SIGNED) " + op + " CAST(" + r.Sort + " AS SIGNED))"
		if t.Size == 2 || t.Size == 4 {
			// Scaled up, it overflows 64 bits exactly when it overflows its own size.
			sql = fmt.Sprintf("(%s * %[2]d DIV %[2]d)", sql, int64(1)<<(64-8*t.Size))
		}
		return render.Plain(schema.Column{Type: t}, sql), true
	}
	lp, ls := digits(l.Type)
	rp, rs := digits(r.Type)
	t.Scale = max(ls, rs)
	t.Precision = max(lp-ls, rp-rs) + 1 + t.Scale
	if op == "*" {
		t.Precision, t.Scale = lp+rp, ls+rs
	}
	left := l.Sort
	if ls == 0 && rs == 0 {
		left = fmt.Sprintf("CAST(%s AS DECIMAL(%d))", left, lp) // Else it may be integer arithmetic.
	}
	fits := lp > 0 && rp > 0 && t.Precision <= maxPrecision && t.Scale <= maxScale
	return render.Plain(schema.Column{Type: t}, "("+left+" "+op+" "+r.Sort+")"), fits
}

// Sum needs room for carries, since the server clips a sum beyond 65 digits.
func (*dialect) Sum(o render.Operand, distinct bool, t value.Type) (string, value.Type, bool) {
	precision, _ := digits(o.Type)
	return render.SumSQL(o, distinct), t, precision > 0 && precision <= maxPrecision-12
}
