package kernel

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/datetext"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var errFieldRange = errors.New("date/time field value out of range")

var calendarFunctions = map[string]Function{
	"age":              {Run: age},
	"date_bin":         {Run: dateBin},
	"isfinite":         Infallible(func(c *Call) value.Value { return value.OfBool(!c.Args[0].IsInfinite()) }),
	"justify_days":     justifier(true, false),
	"justify_hours":    justifier(false, true),
	"justify_interval": justifier(true, true),
	"make_interval":    {Run: makeInterval},
	"make_time": {Run: func(c *Call) (value.Value, error) {
		clock, err := makeClock(c.Args)
		return value.Value{Kind: value.Time, Int: clock}, err
	}},
	"make_timestamp": {PatternArg: 7, Run: makeTimestamp},
	"from_epoch": {Run: func(c *Call) (value.Value, error) {
		seconds := c.Args[0].Float
		if IsInf(seconds) {
			return parseInput(value.TimestampTZType, c.Args[0].String())
		}
		// PostgreSQL rounds after it has moved the origin to the year 2000.
		micros := math.RoundToEven((seconds - year2000/value.Second) * value.Second)
		return checkTimestamp(value.TimestampTZ, int64(micros)+year2000, math.Abs(micros) < 1<<63-2*year2000)
	}},
}

const year2000 = 10957 * value.Day

// midnight is the start of a day, in microseconds. The year 0 is 1 BC.
func midnight(year, month, day int64) (int64, error) {
	const lastYear = 294000
	if year < -4713 || year > lastYear || month < 1 || month > 12 || day < 1 || day > int64(value.DaysIn(int(year), time.Month(month))) {
		return 0, errFieldRange
	}
	return time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC).UnixMicro(), nil
}

// makeClock returns the microseconds since midnight of args, which are hours, minutes and
// seconds.
func makeClock(args []value.Value) (int64, error) {
	hour, minute, micros := args[0].Int, args[1].Int, math.RoundToEven(args[2].Float*value.Second)
	clock := hour*value.Hour + minute*value.Minute + int64(micros)
	if uint64(hour) > 24 || uint64(minute) > 59 || !(micros >= 0 && micros <= value.Minute) || clock > value.Day {
		return 0, errFieldRange
	}
	return clock, nil
}

func makeTimestamp(c *Call) (value.Value, error) {
	in, err := zoneArgument(c, 6)
	if err != nil {
		return value.Value{}, err
	}
	year := c.Args[0].Int
	day, err := midnight(year+int64(OneIf(year < 0)), c.Args[1].Int, c.Args[2].Int)
	var clock int64
	if err == nil && len(c.Args) > 3 {
		clock, err = makeClock(c.Args[3:])
	}
	if err != nil || year == 0 {
		return value.Value{}, errFieldRange
	}
	if c.Result.Kind == value.TimestampTZ {
		return c.Env.instantIn(in, day+clock)
	}
	return checkTimestamp(c.Result.Kind, day+clock, true)
}

// zoneArgument reads argument i as a zone, or as an offset east of UTC. It is nil if the
// call has no such argument.
func zoneArgument(c *Call, i int) (*zone.Zone, error) {
	if i >= len(c.Args) {
		return nil, nil
	}
	if z := datetext.FixedZone(c.Str(i)); z != nil {
		return z, nil
	}
	return zones.Get(c.Str(i))
}

func makeInterval(c *Call) (value.Value, error) {
	var n [6]int64
	fits := true
	for i, v := range c.Args[:len(n)] {
		n[i], fits = v.Int, fits && v.Int == int64(int32(v.Int))
	}
	micros := math.RoundToEven(c.Args[len(n)].Float * value.Second)
	total, ok := calculateInts(Plus, n[4]*value.Hour+n[5]*value.Minute, int64(micros))
	return checkSpan(n[0]*12+n[1], n[2]*7+n[3], total, fits && ok && math.Abs(micros) < 1<<63)
}

// age subtracts field by field, and borrows days from the earlier date's month.
func age(c *Call) (value.Value, error) {
	late, early, sign := c.Args[0], c.Args[1], int64(1)
	if late.IsInfinite() || early.IsInfinite() {
		return value.Value{}, errInfiniteSpan
	}
	if late.Int < early.Int {
		late, early, sign = early, late, -1
	}
	early, errEarly := c.Env.wallClock(early)
	late, errLate := c.Env.wallClock(late)
	if err := cmp.Or(errEarly, errLate); err != nil {
		return value.Value{}, err
	}
	months, days, micros := fieldsBetween(early, late)
	if from := early.Time(); days < 0 {
		months, days = months-1, days+int64(value.DaysIn(from.Year(), from.Month()))
	}
	return checkSpan(sign*months, sign*days, sign*micros, true)
}

// fieldsBetween subtracts two dates field by field. days is negative if the last month is
// not complete.
func fieldsBetween(early, late value.Value) (months, days, micros int64) {
	from, to := early.Time(), late.Time()
	_, fromClock := value.SplitDays(early.Int)
	_, toClock := value.SplitDays(late.Int)
	days, micros = value.SplitDays(int64(to.Day()-from.Day())*value.Day + toClock - fromClock)
	return int64(to.Year()-from.Year())*12 + int64(to.Month()-from.Month()), days, micros
}

func dateBin(c *Call) (value.Value, error) {
	span, v, origin := c.Args[0].Span, c.Args[1], c.Args[2]
	days, daysFit := Multiply(int64(span.Days), value.Day)
	stride, strideFits := calculateInts(Plus, days, span.Micros)
	since, ok := calculateInts(Minus, v.Int, origin.Int)
	switch {
	case v.IsInfinite():
		return v, nil
	case span.Months != 0 || stride <= 0 || !daysFit || !strideFits:
		return value.Value{}, errors.New("the stride of date_bin must be positive, without months or years")
	}
	past := since % stride
	if past < 0 {
		past += stride
	}
	start, fits := calculateInts(Minus, v.Int, past)
	return checkTimestamp(v.Kind, start, ok && fits && !origin.IsInfinite())
}

// justifier turns 30 days into a month, 24 hours into a day, or both.
func justifier(toMonths, toDays bool) Function {
	return Function{Run: func(c *Call) (value.Value, error) {
		s := c.Args[0].Span
		months, days, micros := int64(s.Months), int64(s.Days), s.Micros
		var rest int64
		if toDays {
			days, micros = days+micros/value.Day, micros%value.Day
			rest = micros
		}
		if toMonths {
			months, days = months+days/30, days%30
			months, days = alignSigns(months, days, 30, cmp.Or(days, rest))
		}
		if toDays {
			days, micros = alignSigns(days, micros, value.Day, micros)
		}
		return checkSpan(months, days, micros, true)
	}}
}

// alignSigns borrows one from whole, which is worth ratio parts, if following has the
// opposite sign.
func alignSigns(whole, part, ratio, following int64) (newWhole, newPart int64) {
	sign := int64(cmp.Compare(whole, 0))
	if sign*following < 0 {
		return whole - sign, part + sign*ratio
	}
	return whole, part
}

func truncateSpan(name string, v value.Value) (value.Value, error) {
	s := v.Span
	switch unit, ok := timeUnits[strings.ToLower(name)]; {
	case ok && unit.micros == value.Day:
		s.Micros = 0
	case ok && unit.micros > 0:
		s.Micros -= s.Micros % unit.micros
	case ok && unit.months > 0:
		s = value.Span{Months: s.Months - s.Months%unit.months}
	default:
		return value.Value{}, badUnit(name, v)
	}
	return ofSpan(s), nil
}
