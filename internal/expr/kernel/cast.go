package kernel

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// Cast is PostgreSQL's explicit cast of a value that is not NULL. Instants are converted
// in the run's time zone.
func (env *Env) Cast(v value.Value, from, to value.Type) (_ value.Value, err error) {
	switch {
	case v.Kind == value.Text && to.Kind == value.TimestampTZ:
		return env.ParseInput(to, v.Str)
	case v.Kind == to.Kind:
	case v.Kind.IsCalendar() && to.Kind == value.TimestampTZ:
		return env.instant(v)
	case v.Kind == value.TimestampTZ && to.Kind == value.Text:
		v, err = env.WithZoneOffset(v)
	case v.Kind == value.TimestampTZ:
		v, err = env.wallClock(v)
	}
	if err != nil {
		return value.Value{}, err
	}
	return castValue(v, from, to)
}

// ParseInput reads text as a value of type t. An instant without an offset is read in the
// run's time zone.
func (env *Env) ParseInput(t value.Type, s string) (value.Value, error) {
	if t.Kind != value.TimestampTZ {
		return parseInput(t, s)
	}
	v, err := value.ParseMoment(s)
	if err != nil || v.Kind == value.TimestampTZ {
		return v, err
	}
	return env.instant(v)
}

// Castable reports whether Env.Cast converts between two kinds.
func Castable(from, to value.Kind) bool {
	switch {
	case from == value.Opaque || to == value.Opaque:
		return false
	case from == to || from == value.Null || from == value.Text || to == value.Text:
		return true
	case from == value.Bool || to == value.Bool:
		return from == value.Int || to == value.Int
	case to == value.Time:
		return from == value.Timestamp || from == value.TimestampTZ || from == value.Interval
	case to == value.Interval:
		return from == value.Time
	}
	return IsNumber(from) && IsNumber(to) || from.IsCalendar() && to.IsCalendar()
}

// castValue is Env.Cast for the casts that need no time zone.
func castValue(v value.Value, from, to value.Type) (value.Value, error) {
	switch {
	case to.Kind == value.Text:
		return castToText(v, from, to), nil
	case !Castable(v.Kind, to.Kind):
		return value.Value{}, CannotCast(from, to)
	case v.Kind == value.Text || v.Kind == value.JSON:
		parsed, err := parseInput(to, from.Pad(v.Str))
		if err != nil || to.Kind != value.Decimal {
			return parsed, err
		}
		v = parsed
	}
	switch to.Kind {
	case value.Bool:
		return value.OfBool(v.Int != 0), nil
	case value.Int:
		return castToInt(v, to)
	case value.Float:
		return castToFloat(v, to)
	case value.Decimal:
		return castToDecimal(v, from, to)
	}
	return castTemporal(v, to.Kind), nil
}

// CannotCast returns the error for a cast that we lack.
func CannotCast(from, to value.Type) error {
	return Unsupportedf("cannot cast type %s to %s", from, to)
}

// parseInput is value.Parse without the forms that only members may produce.
func parseInput(t value.Type, s string) (value.Value, error) {
	if t.Kind == value.JSON {
		return parseJSON(t, s)
	}
	if t.Kind == value.Time && !t.Elapsed {
		return value.ParseTimeOfDay(s)
	}
	return value.Parse(t, s)
}

func castToText(v value.Value, from, to value.Type) value.Value {
	s := v.String()
	if v.Kind == value.Float {
		s = value.FloatString(v.Float, from.Size)
	} else if isFiniteInstant(v) {
		s = instantText(v)
	}
	if to.Length > 0 {
		s = s[:runeOffset(s, int64(to.Length))]
	}
	if to.Padded {
		s = strings.TrimRight(s, " ")
	}
	return value.OfText(s)
}

// runeOffset is the length in bytes of s's first n characters.
func runeOffset(s string, n int64) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func castToInt(v value.Value, to value.Type) (value.Value, error) {
	switch v.Kind {
	case value.Float:
		v.Float = math.RoundToEven(v.Float)
	case value.Decimal:
		v = Rescale(v, 0, HalfAway)
	}
	return fit(v, to)
}

func castToFloat(v value.Value, to value.Type) (value.Value, error) {
	switch {
	case v.Kind == value.Float:
		f, err := checkFloat(v.Float, to.Size, IsInf(v.Float), v.Float == 0)
		return value.OfFloat(f), err
	case v.Kind == value.Int && to.Size == 4:
		return value.OfFloat(float64(float32(v.Int))), nil
	case v.Kind == value.Int:
		return value.OfFloat(float64(v.Int)), nil
	case to.Size != 4 && v.Big == nil && v.Scale <= 22 && v.Int < 1<<53 && v.Int > -1<<53:
		// Both operands are exact, so the quotient is correctly rounded.
		return value.OfFloat(float64(v.Int) / math.Pow10(int(v.Scale))), nil
	}
	return value.Parse(to, v.String())
}

// FloatDigits is how many decimal digits a float is good for.
func FloatDigits(t value.Type) int {
	if t.Size == 4 {
		return 6
	}
	return 15
}

func castToDecimal(v value.Value, from, to value.Type) (value.Value, error) {
	switch v.Kind {
	case value.Int:
		v = value.OfDecimal(v.Int, 0)
	case value.Float:
		var err error
		if v, err = value.Parse(value.DecimalType, strconv.FormatFloat(v.Float, 'g', FloatDigits(from), 64)); err != nil {
			return value.Value{}, err
		}
	}
	switch {
	case to.Unsigned:
		return fit(Rescale(v, 0, HalfAway), to)
	case to.Precision == 0 || IsNaN(v):
		return v, nil
	}
	v = Rescale(v, to.Scale, HalfAway)
	if !IsFinite(v) || !isZero(v) && wholeDigits(v) > to.Precision-to.Scale {
		return value.Value{}, fmt.Errorf("numeric field overflow: the value does not fit %s", CastTarget(to))
	}
	return v, nil
}

func castTemporal(v value.Value, to value.Kind) value.Value {
	switch {
	case v.Kind == to:
		return v
	case to == value.Interval:
		return ofSpan(value.Span{Micros: v.Int})
	case v.Kind == value.Interval:
		v.Int = v.Span.Micros
	case v.IsInfinite() && to == value.Time:
		return value.Value{}
	case v.IsInfinite():
		return value.Value{Kind: to, Int: v.Int}
	}
	switch days, clock := value.SplitDays(v.Int); to {
	case value.Date:
		v.Int = days * value.Day
	case value.Time:
		v.Int = clock
	}
	return value.Value{Kind: to, Int: v.Int}
}

func ofSpan(s value.Span) value.Value { return value.Value{Kind: value.Interval, Span: s} }

// OutputText is what PostgreSQL's output function writes for v, except that a Bool is a
// whole word.
func OutputText(v value.Value, t value.Type) string {
	return t.Pad(castToText(v, t, value.TextType).Str)
}
