package numerals

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

func toChar(c *kernel.Call) (value.Value, error) {
	shared, err := templates.Get(c.Str(1))
	if err != nil {
		return value.Value{}, err
	}
	w := writer{template: *shared}
	digits := w.fixedPoint(c.Args[0], c.Site.ArgType(0))
	if w.roman && !kernel.IsFinite(c.Args[0]) {
		return value.Value{}, fmt.Errorf("cannot convert %s to integer", digits)
	} else if w.roman {
		return value.OfText(w.romanNumeral(digits)), nil
	}
	w.start(digits)
	for _, it := range w.items {
		if err := w.write(it); err != nil {
			return value.Value{}, err
		}
	}
	text, _, _ := strings.Cut(w.out.String(), exhausted)
	return value.OfText(text), nil
}

// exhausted marks a place for which no digit is left. The server's result ends there.
const exhausted = "\x00"

// writer fills one template. It has a copy, which it adjusts to the number.
type writer struct {
	template
	out strings.Builder
	// digits has the number without its sign, and next is how much of it is written.
	digits   string
	next     int
	negative bool
	// padding counts the places before the first digit, and place those that are filled.
	padding, place int
	// lastPlace is the one that a closing sign follows.
	lastPlace int
	// lastShown is the index of the last digit that FM keeps, or -1 if it keeps all.
	lastShown int
	// signDue is set until the sign is written, and afterDigit if the last place had a digit.
	signDue, afterDigit bool
}

// fixedPoint rounds v to the template's decimals. A float gets only those that it is good for.
func (w *writer) fixedPoint(v value.Value, t value.Type) string {
	switch v.Kind {
	case value.Int:
		v = value.OfDecimal(v.Int, 0)
	case value.Float:
		whole := value.FloatString(math.Abs(v.Float), 8)
		finite := !math.IsNaN(v.Float) && !kernel.IsInf(v.Float)
		if finite {
			whole = strconv.FormatFloat(math.Abs(v.Float), 'f', 0, 64)
		}
		w.decimals = max(min(w.decimals, kernel.FloatDigits(t)-len(whole)), 0)
		if finite {
			return strconv.FormatFloat(v.Float, 'f', w.decimals, 64)
		}
		return v.String()
	}
	return kernel.Rescale(v, int32(w.decimals), kernel.HalfAway).String()
}

func (w *writer) start(number string) {
	w.digits, w.negative = strings.CutPrefix(number, "-")
	whole, _, _ := strings.Cut(w.digits, ".")
	if w.padding = w.whole - len(whole); w.padding < 0 {
		w.padding, w.digits = 0, strings.Repeat("#", w.whole)+"."+strings.Repeat("#", w.decimals)
	}
	w.signDue = !w.minus
	if !w.minus && !w.plus && w.trimmed && !w.negative {
		w.signDue, w.brackets = w.anchored, false
	}
	w.lastShown = -1
	if w.trimmed && w.point && strings.Contains(w.digits, ".") {
		w.lastShown = max(len(strings.TrimRight(w.digits, "0")), min(len(w.digits), w.zerosEnd-w.padding+1)) - 1
	}
	w.lastPlace = w.whole + w.decimals - 2 + kernel.OneIf(w.signDue || w.padding > 0) + kernel.OneIf(w.point)
}

func (w *writer) write(it item) error {
	switch it.field {
	case "":
		w.out.WriteString(it.written)
	case "9", "0", ".":
		w.fill(it.field == "0")
	case ",":
		w.showIf(w.afterDigit, ",")
	case "MI":
		w.showIf(w.negative, "-")
	case "PL":
		w.showIf(!w.negative, "+")
	case "SG":
		w.out.WriteString(w.bySign("+", "-"))
	case "TH":
		return w.ordinal(it.written)
	}
	return nil
}

// showIf writes text, or else the blank that FM drops.
func (w *writer) showIf(shown bool, text string) {
	if shown {
		w.out.WriteString(text)
	} else if !w.trimmed {
		w.out.WriteByte(' ')
	}
}

func (w *writer) bySign(positive, negative string) string {
	if w.negative {
		return negative
	}
	return positive
}

func (w *writer) ordinal(written string) error {
	if w.negative || w.point || w.digits[0] == '#' {
		return nil
	}
	n, err := strconv.Atoi(w.digits[max(len(w.digits)-2, 0):])
	if err != nil {
		return fmt.Errorf("%q is not a number", w.digits)
	}
	if written == "TH" {
		w.out.WriteString(strings.ToUpper(kernel.OrdinalSuffix(n)))
	} else {
		w.out.WriteString(kernel.OrdinalSuffix(n))
	}
	return nil
}

// atLoneZero reports whether the next digit is the 0 of 0.5, which a 9 does not show.
func (w *writer) atLoneZero() bool {
	return w.firstZero < 0 && w.next == 0 && w.digits[0] == '0' && w.decimals > 0
}

// endsAtPoint reports whether FM drops all decimals.
func (w *writer) endsAtPoint() bool { return w.lastShown >= 0 && w.digits[w.lastShown] == '.' }

// fill writes one place, with the sign if that comes before or after it.
func (w *writer) fill(zero bool) {
	if w.signDue && (w.place >= w.padding || w.place == w.firstZero) && (!w.atLoneZero() || w.endsAtPoint()) {
		w.openingSign()
	}
	if w.place < w.padding {
		w.afterDigit = w.firstZero >= 0 && w.place >= w.firstZero
		w.showIf(w.afterDigit, "0")
	} else {
		w.digit(zero)
	}
	if w.place == w.lastPlace && w.lastShown != w.next {
		w.closingSign()
	}
	w.place++
}

func (w *writer) digit(zero bool) {
	w.afterDigit = false
	switch {
	case w.lastShown >= 0 && w.next > w.lastShown && !zero:
	case w.next == len(w.digits):
		w.out.WriteString(exhausted)
	case w.atLoneZero():
		w.showIf(w.endsAtPoint(), "0")
	default:
		w.out.WriteByte(w.digits[w.next])
		w.afterDigit = w.digits[w.next] != '.'
	}
	w.next = min(w.next+1, len(w.digits))
}

func (w *writer) signTrails() bool { return w.anchored && w.signAt == w.whole }

func (w *writer) openingSign() {
	switch {
	case w.signTrails():
		return
	case w.anchored:
		w.out.WriteString(w.bySign("+", "-"))
	case w.brackets:
		w.out.WriteString(w.bySign(" ", "<"))
	default:
		w.showIf(w.negative, "-")
	}
	w.signDue = false
}

func (w *writer) closingSign() {
	if w.brackets && !w.signDue {
		w.out.WriteString(w.bySign(" ", ">"))
	} else if w.signTrails() {
		w.out.WriteString(w.bySign("+", "-"))
	}
}

func (w *writer) romanNumeral(digits string) string {
	const width = 15
	n, err := strconv.Atoi(digits)
	if err != nil || n < 1 || n > 3999 {
		return strings.Repeat("#", width)
	}
	text := kernel.Roman(n)
	if w.items[len(w.items)-1].written == "rn" {
		text = strings.ToLower(text)
	}
	if w.trimmed {
		return text
	}
	return fmt.Sprintf("%*s", width, text)
}
