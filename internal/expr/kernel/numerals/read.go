package numerals

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

func toNumber(c *kernel.Call) (value.Value, error) {
	t, err := templates.Get(c.Str(1))
	switch {
	case err != nil || c.Str(1) == "":
		return value.Value{}, err
	case t.roman:
		return value.Value{}, kernel.Unsupportedf("RN in to_number is not supported")
	}
	r := reader{template: t, rest: c.Str(0)}
	for _, it := range t.items {
		r.read(it)
	}
	if len(strings.TrimLeft(r.wholeDigits, "0")) > t.whole {
		return value.Value{}, fmt.Errorf("numeric field overflow: %.80q has more digits than its template", c.Str(0))
	}
	v, err := value.Parse(value.DecimalType, r.sign+r.wholeDigits+"."+r.decimalDigits)
	if err != nil {
		return value.Value{}, fmt.Errorf("invalid input syntax for type numeric: %.80q", c.Str(0))
	}
	return v, nil
}

// reader is as lenient as the server: a place skips a byte that is no digit.
type reader struct {
	*template
	rest                             string
	sign, wholeDigits, decimalDigits string
	pastPoint                        bool
}

func (r *reader) read(it item) {
	switch it.field {
	case "":
		for range it.written {
			r.skipCharacter()
		}
	case "9", "0", ".":
		r.place(it.field != ".")
		r.rest = r.rest[min(1, len(r.rest)):]
	case ",":
		if !r.trimmed {
			r.rest = strings.TrimPrefix(r.rest, ",")
		}
	case "MI":
		r.signField("-")
	case "PL":
		r.signField("+")
	case "SG":
		r.signField("+-")
	case "TH":
		if !r.point {
			r.skipFiller()
			r.skipFiller()
		}
	}
}

func (r *reader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

// skipFiller skips a character that cannot be part of a number.
func (r *reader) skipFiller() {
	if !r.sees("0123456789.,+-") {
		r.skipCharacter()
	}
}

// sees reports whether one of the ASCII characters in set is next.
func (r *reader) sees(set string) bool { return r.rest != "" && strings.IndexByte(set, r.rest[0]) >= 0 }

func (r *reader) signField(signs string) {
	if r.sees(signs) {
		r.sign, r.rest = r.rest[:1], r.rest[1:]
	} else {
		r.skipFiller()
	}
}

func (r *reader) hasDigits() bool { return r.wholeDigits != "" || r.decimalDigits != "" }

// place reads up to the last byte that one place takes.
func (r *reader) place(isDigit bool) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if isDigit && r.sign == "" && !r.hasDigits() {
		if r.sees("+-") {
			r.signField("+-")
		} else if r.brackets && r.sees("<") {
			r.sign, r.rest = "-", r.rest[1:]
		}
	}
	taken := true
	switch digit := r.sees("0123456789"); {
	case digit && !r.pastPoint:
		r.wholeDigits += r.rest[:1]
	case digit && len(r.decimalDigits) == r.decimals:
		return
	case digit:
		r.decimalDigits += r.rest[:1]
	case r.point && !r.pastPoint && r.sees("."):
		r.pastPoint = true
	default:
		taken = false
	}
	if r.sign == "" && r.hasDigits() {
		r.trailingSign(taken)
	}
}

// trailingSign looks for a sign after the digits. taken is set if the next byte is one of them.
func (r *reader) trailingSign(taken bool) {
	switch {
	case taken && r.anchored && len(r.rest) > 1 && (r.rest[1] == '+' || r.rest[1] == '-'):
		r.sign, r.rest = r.rest[1:2], r.rest[1:]
	case !taken && (r.minus || r.plus) && r.sees("+-"):
		r.sign = r.rest[:1]
	}
}
