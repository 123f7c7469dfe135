package documents

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// ColumnType is what JSON_TABLE needs to know of a column's type.
type ColumnType struct {
	// Kind is JSON for a column that holds documents, which are Texts in MariaDB.
	Kind value.Kind
	// Length limits the characters of a Text, and Bytes its bytes. Padded is set for a CHAR.
	Length int32 `json:",omitempty"`
	Bytes  int   `json:",omitempty"`
	Padded bool  `json:",omitempty"`
	// Bits is the width of an integer. A BIGINT UNSIGNED is a Decimal.
	Bits     int  `json:",omitempty"`
	Unsigned bool `json:",omitempty"`
	// Scale counts the decimals of a Decimal, or of the seconds of a time.
	Precision, Scale int32 `json:",omitempty"`
}

func (t ColumnType) readScalar(d jsondoc.Doc) (value.Value, error) {
	switch {
	case d.Kind() == jsondoc.Null:
		return value.Value{}, nil
	case d == "true" && t.Kind != value.Text:
		return t.read("1")
	case d == "false" && t.Kind != value.Text:
		return t.read("0")
	}
	text, err := d.Text()
	if err != nil {
		return value.Value{}, err
	}
	return t.read(text)
}

// plainForms are the texts that the server surely reads as we do.
var plainForms = map[value.Kind]*regexp.Regexp{
	value.Int: plainNumber, value.Decimal: plainNumber, value.Float: plainNumber,
	value.Date: plainMoment, value.Timestamp: plainMoment,
	value.Time: regexp.MustCompile(`^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?$`),
}

var (
	plainNumber = regexp.MustCompile(`^[-+]?\d+(\.\d+)?([eE][-+]?\d{1,3})?$`)
	plainMoment = regexp.MustCompile(`^\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?)?$`)
)

// read converts text. It fails where the server would give a zero, or the nearest number that fits.
func (t ColumnType) read(text string) (v value.Value, err error) {
	switch form := plainForms[t.Kind]; {
	case form == nil:
		return t.readText(text)
	case !form.MatchString(text):
	case kernel.IsNumber(t.Kind):
		v, err = t.readNumber(text)
	default:
		v, err = value.Parse(value.Type{Kind: t.Kind}, text)
		v.Int -= floorRemainder(v.Int, int64(math.Pow10(6-int(t.Scale))))
	}
	if err != nil || v.IsNull() {
		return value.Value{}, fmt.Errorf("%.80q is no value of its type", text)
	}
	return v, nil
}

func floorRemainder(n, divisor int64) int64 { return (n%divisor + divisor) % divisor }

func (t ColumnType) readText(text string) (value.Value, error) {
	if t.Bytes > 0 && len(text) > t.Bytes {
		return value.Value{}, fmt.Errorf("the value has more than %d bytes", t.Bytes)
	}
	if t.Length > 0 && len(text) > int(t.Length) {
		characters := []rune(text)
		text = string(characters[:min(len(characters), int(t.Length))])
	}
	if t.Padded {
		text = strings.TrimRight(text, " ")
	}
	return value.OfText(text), nil
}

// readNumber gives NULL for a number that does not fit.
func (t ColumnType) readNumber(text string) (value.Value, error) {
	if t.Kind == value.Float {
		return value.Parse(value.Float8Type, text)
	}
	to := value.Type{Kind: t.Kind, Precision: t.Precision, Scale: t.Scale, Unsigned: t.Unsigned && t.Kind == value.Decimal}
	v, err := value.Parse(value.DecimalType, text)
	if err == nil {
		v, err = (*kernel.Env)(nil).Cast(v, value.DecimalType, to)
	}
	switch {
	case err != nil || t.Kind != value.Int:
	case t.Unsigned && v.Int>>t.Bits != 0, !t.Unsigned && v.Int>>(t.Bits-1) != v.Int>>63:
		return value.Value{}, nil
	}
	return v, err
}
