// Package numerals has the kernels that write and read numbers by PostgreSQL's templates:
// to_char of a number, and to_number. Functions holds them by name.
//
// A place is a 9, a 0 or the decimal point of a template. D and G stand for the point and
// the comma of an English locale.
package numerals

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
)

// Functions holds this package's kernels by their names.
var Functions = map[string]kernel.Function{
	"number_to_char": {PatternArg: 2, Run: toChar},
	"to_number":      {PatternArg: 2, Run: toNumber},
}

// item is a field of a template, or text that stands for itself.
type item struct {
	// field is in upper case, with D and G replaced. It is empty for text.
	field, written string
}

type template struct {
	items []item
	// whole and decimals count the digits before and after the point.
	whole, decimals int
	// firstZero is the place of the first 0 before the point, or -1. zerosEnd counts the
	// digits up to the last 0.
	firstZero, zerosEnd int
	// trimmed is FM, and brackets is PR.
	point, trimmed, brackets bool
	// minus and plus are set if a field of its own shows that sign.
	minus, plus bool
	// anchored is set by S, which keeps the sign next to the digits. signAt counts the
	// digits before S.
	anchored bool
	signAt   int
	roman    bool
}

const fields = `EEEE|FM|MI|PL|PR|RN|SG|SP|TH|[BCDGLSV]`

var token = regexp.MustCompile(`(?s)([09.,]|` + fields + `|` + strings.ToLower(fields) + `)|"((?:[^"\\]|\\.?)*)"?|\\(")|(.)`)

var escaped = regexp.MustCompile(`(?s)\\(.)`)

// longest bounds a template, and so the digits that it asks for.
const longest = 1000

var templates = kernel.Memo[string, *template]{Make: func(text string) (*template, error) {
	if len(text) > longest {
		return nil, kernel.Unsupportedf("a template of more than %d bytes for a number is not supported", longest)
	}
	t := &template{firstZero: -1}
	for _, m := range token.FindAllStringSubmatch(text, -1) {
		field := strings.NewReplacer("SG", "SG", "D", ".", "G", ",").Replace(strings.ToUpper(m[1]))
		if err := t.add(field); err != nil {
			return nil, fmt.Errorf("the template %.80q: %w", text, err)
		}
		t.items = append(t.items, item{field, m[1] + escaped.ReplaceAllString(m[2], "$1") + m[3] + m[4]})
	}
	if t.roman && !strings.EqualFold(text, "RN") && !strings.EqualFold(text, "FMRN") {
		return nil, kernel.Unsupportedf("RN beside other fields in the template %.80q is not supported", text)
	}
	return t, nil
}}

// add notes what a field says about the whole number.
func (t *template) add(field string) error {
	misplaced := false
	switch field {
	case "9", "0":
		misplaced = t.brackets
		t.addDigit(field == "0")
	case ".":
		misplaced, t.point = t.point, true
	case "FM":
		t.trimmed = true
	case "RN":
		t.roman = true
	case "S":
		misplaced = t.anchored || t.minus || t.plus || t.brackets
		t.anchored, t.signAt = true, t.whole
	case "MI", "PL", "SG":
		misplaced = t.anchored
		t.minus, t.plus = t.minus || field != "PL", t.plus || field != "MI"
	case "PR":
		misplaced, t.brackets = t.anchored || t.minus || t.plus, true
	case "EEEE", "L", "V":
		return kernel.Unsupportedf("%s in a template for numbers is not supported", field)
	}
	if misplaced {
		return fmt.Errorf("%s does not go with the fields before it", field)
	}
	return nil
}

func (t *template) addDigit(zero bool) {
	if zero && !t.point && t.firstZero < 0 {
		t.firstZero = t.whole
	}
	if t.point {
		t.decimals++
	} else {
		t.whole++
	}
	if zero {
		t.zerosEnd = t.whole + t.decimals
	}
}
