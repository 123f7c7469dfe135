package kernel

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
)

var (
	errTimestampRange = errors.New("date or timestamp out of range")
	errIntervalRange  = errors.New("interval out of range")
	errInfiniteSpan   = errors.New("cannot subtract infinite dates or timestamps")
)

var timeFunctions = map[string]Function{
	"now": {NeverFails: true, Run: func(c *Call) (value.Value, error) { return c.Env.now() }},
	"current_time": {Run: func(c *Call) (value.Value, error) {
		v, err := c.Env.WithZoneOffset(c.Args[0])
		_, clock, _ := strings.Cut(instantText(v), " ")
		return c.Text(clock), err
	}},
	"overlaps":          {NeverFails: true, SeesNulls: true, Run: overlaps},
	"add_days":          {Run: func(c *Call) (value.Value, error) { return addDays(c.Args[0], c.Args[1].Int) }},
	"subtract_days":     {Run: func(c *Call) (value.Value, error) { return addDays(c.Args[0], -c.Args[1].Int) }},
	"add_interval":      {Run: func(c *Call) (value.Value, error) { return c.Env.AddSpan(c.Args[0], c.Args[1].Span, 1) }},
	"subtract_interval": {Run: func(c *Call) (value.Value, error) { return c.Env.AddSpan(c.Args[0], c.Args[1].Span, -1) }},
	"negate_interval":   {Run: func(c *Call) (value.Value, error) { return AddSpan(ofSpan(value.Span{}), c.Args[0].Span, -1) }},
	"add_time": {Run: func(c *Call) (value.Value, error) {
		return AddSpan(castTemporal(c.Args[0], value.Timestamp), value.Span{Micros: c.Args[1].Int}, 1)
	}},
	"difference": {Run: difference},
	"multiply_interval": {Run: func(c *Call) (value.Value, error) {
		return ScaleSpan(c.Args[0].Span, func(n float64) float64 { return n * c.Args[1].Float })
	}},
	"divide_interval": {Run: func(c *Call) (value.Value, error) {
		if c.Args[1].Float == 0 {
			return value.Value{}, errDivisionByZero
		}
		return ScaleSpan(c.Args[0].Span, func(n float64) float64 { return n / c.Args[1].Float })
	}},
	"round_seconds": Infallible(func(c *Call) value.Value { return roundSeconds(c.Args[0], c.Args[1].Int, HalfAway) }),
	"trunc_seconds": Infallible(func(c *Call) value.Value { return roundSeconds(c.Args[0], c.Args[1].Int, towardZero) }),
}

func checkTimestamp(k value.Kind, micros int64, ok bool) (value.Value, error) {
	if !ok || micros < value.MinTimestamp || micros > value.MaxTimestamp {
		return value.Value{}, errTimestampRange
	}
	return value.Value{Kind: k, Int: micros}, nil
}

func addDays(v value.Value, days int64) (value.Value, error) {
	if v.IsInfinite() {
		return v, nil
	}
	micros, fits := Multiply(days, value.Day)
	sum, ok := calculateInts(Plus, v.Int, micros)
	return checkTimestamp(v.Kind, sum, ok && fits)
}

// addMonths adds months to a date. A day that the resulting month lacks becomes its last
// day.
func addMonths(v value.Value, months int64) (value.Value, error) {
	if months == 0 {
		return v, nil
	}
	t := v.Time()
	first := time.Date(t.Year(), t.Month()+time.Month(months), 1, 0, 0, 0, 0, time.UTC)
	day := min(t.Day(), value.DaysIn(first.Year(), first.Month()))
	days, _ := value.SplitDays(v.Int)
	return addDays(v, first.Unix()/(value.Day/value.Second)+int64(day-1)-days)
}

// AddSpan adds sign times s to a timestamp, a time or an interval.
func AddSpan(v value.Value, s value.Span, sign int64) (value.Value, error) {
	months, days, op := sign*int64(s.Months), sign*int64(s.Days), Plus
	if sign < 0 {
		op = Minus
	}
	switch {
	case v.Kind == value.Interval:
		micros, ok := calculateInts(op, v.Span.Micros, s.Micros)
		return checkSpan(int64(v.Span.Months)+months, int64(v.Span.Days)+days, micros, ok)
	case v.Kind == value.Time:
		_, v.Int = value.SplitDays(v.Int + s.Micros%value.Day*sign)
		return v, nil
	case v.IsInfinite():
		return v, nil
	}
	v, err := addMonths(v, months)
	if err == nil {
		v, err = addDays(v, days)
	}
	micros, ok := calculateInts(op, v.Int, s.Micros)
	return checkTimestamp(v.Kind, micros, ok && err == nil)
}

// AddSpan is AddSpan, but adds months and then days to an instant on the zone's clock.
func (env *Env) AddSpan(v value.Value, s value.Span, sign int64) (_ value.Value, err error) {
	if !isFiniteInstant(v) {
		return AddSpan(v, s, sign)
	}
	for _, step := range [...]value.Span{{Months: s.Months}, {Days: s.Days}} {
		if step == (value.Span{}) {
			continue
		}
		if v, err = env.wallClock(v); err == nil {
			v, err = AddSpan(v, step, sign)
		}
		if err == nil {
			v, err = env.instant(v)
		}
		if err != nil {
			return value.Value{}, err
		}
	}
	return AddSpan(v, value.Span{Micros: s.Micros}, sign)
}

func checkSpan(months, days, micros int64, ok bool) (value.Value, error) {
	if !ok || months != int64(int32(months)) || days != int64(int32(days)) {
		return value.Value{}, errIntervalRange
	}
	return ofSpan(value.Span{Months: int32(months), Days: int32(days), Micros: micros}), nil
}

func difference(c *Call) (value.Value, error) {
	a, b := c.Args[0], c.Args[1]
	switch micros, ok := calculateInts(Minus, a.Int, b.Int); {
	case a.IsInfinite() || b.IsInfinite():
		return value.Value{}, errInfiniteSpan
	case a.Kind == value.Date:
		return value.OfInt(a.Int/value.Day - b.Int/value.Day), nil
	case a.Kind == value.Time:
		return checkSpan(0, 0, micros, ok)
	default:
		return checkSpan(0, micros/value.Day, micros%value.Day, ok)
	}
}

// ScaleSpan applies scale to each part of an interval. Fractions of months spill into
// days, and fractions of days into seconds, rounded where PostgreSQL rounds them.
func ScaleSpan(s value.Span, scale func(float64) float64) (value.Value, error) {
	const secondsPerDay = value.Day / value.Second
	toMicros := func(f float64) float64 { return math.RoundToEven(f*value.Second) / value.Second }
	months, monthPart := math.Modf(scale(float64(s.Months)))
	days, dayPart := math.Modf(scale(float64(s.Days)))
	spilled := toMicros(monthPart * 30)
	seconds := toMicros((dayPart + spilled - math.Trunc(spilled)) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	days += math.Trunc(spilled) + carried
	micros := math.RoundToEven(float64(scale(float64(s.Micros))) + float64((seconds-carried*secondsPerDay)*value.Second))
	return checkSpan(int64(months), int64(days), int64(micros), math.Abs(months)+math.Abs(days) < 1<<40 && math.Abs(micros) < 1<<63)
}

// roundSeconds keeps some digits of a second's fraction. PostgreSQL rounds a
// timestamp's halves away from the year 2000.
func roundSeconds(v value.Value, digits int64, mode Rounding) value.Value {
	if v.IsInfinite() {
		return v
	}
	var origin int64
	if v.Kind != value.Time && mode == HalfAway {
		origin = year2000
	} else if v.Kind != value.Time {
		mode = downward
	}
	rounded := Rescale(value.OfDecimal(v.Int-origin, 0), int32(min(max(digits, 0), 6))-6, mode)
	return value.Value{Kind: v.Kind, Int: rounded.Int + origin}
}

// overlaps takes the two ends of one period, and those of another. A period includes its
// start but not its end, unless they are the same.
func overlaps(c *Call) (value.Value, error) {
	start, end := orderedEnds(c.Args[0], c.Args[1])
	laterStart, laterEnd := orderedEnds(c.Args[2], c.Args[3])
	if start.Int > laterStart.Int {
		start, end, laterStart, laterEnd = laterStart, laterEnd, start, end
	}
	switch {
	case start.IsNull() || laterStart.IsNull() || end.IsNull():
		return value.Value{}, nil
	case start.Int < laterStart.Int && laterStart.Int < end.Int:
		return value.OfBool(true), nil
	case laterEnd.IsNull():
		return value.Value{}, nil
	}
	return value.OfBool(start.Int == laterStart.Int), nil
}

// orderedEnds puts the earlier end first, and a NULL last.
func orderedEnds(a, b value.Value) (start, end value.Value) {
	if a.IsNull() || !b.IsNull() && b.Int < a.Int {
		return b, a
	}
	return a, b
}
