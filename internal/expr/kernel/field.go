package kernel

import (
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/value"
)

var fieldFunctions = map[string]Function{
	"extract":    {PatternArg: 1, Run: extractInZone},
	"date_trunc": {PatternArg: 1, Run: truncateInRunZone},
}

// timeUnit is what extract and date_trunc know of a unit. Any part may be missing.
type timeUnit struct {
	// ofClock reads the unit from microseconds since midnight.
	ofClock func(micros int64) value.Value
	ofDate  func(t time.Time) int
	ofSpan  func(s value.Span) int32
	// grows is set if the unit never starts over, and so is infinite at infinity.
	grows bool
	// The unit is micros or months long. Without micros, start finds its first day.
	micros int64
	months int32
	start  func(t time.Time) (year int, month time.Month, day int)
}

var timeUnits = pluralized(map[string]*timeUnit{
	"microsecond": {micros: 1, ofClock: func(n int64) value.Value { return value.OfDecimal(n%value.Minute, 0) }},
	"millisecond": {micros: 1000, ofClock: func(n int64) value.Value { return value.OfDecimal(n%value.Minute, 3) }},
	"second":      {micros: value.Second, ofClock: func(n int64) value.Value { return value.OfDecimal(n%value.Minute, 6) }},
	"minute":      {micros: value.Minute, ofClock: func(n int64) value.Value { return value.OfDecimal(n/value.Minute%60, 0) }},
	"hour":        {micros: value.Hour, ofClock: func(n int64) value.Value { return value.OfDecimal(n/value.Hour, 0) }},
	"day":         {micros: value.Day, ofDate: time.Time.Day, ofSpan: func(s value.Span) int32 { return s.Days }},
	"dow":         {ofDate: func(t time.Time) int { return int(t.Weekday()) }},
	"isodow":      {ofDate: func(t time.Time) int { return sinceMonday(t) + 1 }},
	"doy":         {ofDate: time.Time.YearDay},
	"week": {
		ofDate: func(t time.Time) int { _, week := t.ISOWeek(); return week },
		start:  func(t time.Time) (int, time.Month, int) { return t.Year(), t.Month(), t.Day() - sinceMonday(t) },
	},
	"month": {
		months: 1,
		ofDate: func(t time.Time) int { return int(t.Month()) },
		ofSpan: func(s value.Span) int32 { return s.Months % 12 },
		start:  func(t time.Time) (int, time.Month, int) { year, month, _ := t.Date(); return year, month, 1 },
	},
	"quarter": {
		months: 3,
		ofDate: func(t time.Time) int { return int(t.Month()+2) / 3 },
		ofSpan: func(s value.Span) int32 { return s.Months%12/3 + 1 },
		start:  func(t time.Time) (int, time.Month, int) { return t.Year(), (t.Month()-1)/3*3 + 1, 1 },
	},
	"isoyear":    {grows: true, ofDate: func(t time.Time) int { year, _ := t.ISOWeek(); return year - OneIf(year <= 0) }},
	"year":       years(1, 1),
	"decade":     years(10, 0),
	"century":    years(100, 1),
	"millennium": years(1000, 1),
	"epoch":      {grows: true},
})

// unitSynonyms are the other names that PostgreSQL has for units.
var unitSynonyms = map[string]string{
	"microsecond": "us usec usecs usecond useconds", "millisecond": "ms msec msecs msecond mseconds", "second": "s sec secs",
	"minute": "m min mins", "hour": "h hr hrs", "day": "d", "week": "w", "month": "mon mons", "quarter": "qtr", "year": "y yr yrs",
	"decade": "dec decs", "century": "c cent centuries", "millennium": "mil mils millennia",
}

// pluralized adds the plural of each unit's name, and its synonyms.
func pluralized(units map[string]*timeUnit) map[string]*timeUnit {
	out := map[string]*timeUnit{}
	for name, unit := range units {
		out[name], out[name+"s"] = unit, unit
		for synonym := range strings.FieldsSeq(unitSynonyms[name]) {
			out[synonym] = unit
		}
	}
	return out
}

func sinceMonday(t time.Time) int { return int(t.Weekday()+6) % 7 }

// years makes the unit that is n years long, and of which one starts in the year first. If
// that is the year 1, no such period has the number 0.
func years(n, first int) *timeUnit {
	index := func(t time.Time) int {
		since := t.Year() - first
		return since/n - OneIf(since%n < 0)
	}
	return &timeUnit{
		grows:  true,
		months: int32(12 * n),
		ofDate: func(t time.Time) int { return index(t) + first*OneIf(index(t) >= 0) },
		ofSpan: func(s value.Span) int32 { return s.Months / int32(12*n) },
		start:  func(t time.Time) (int, time.Month, int) { return index(t)*n + first, time.January, 1 },
	}
}

func badUnit(name string, v value.Value) error {
	return Unsupportedf("unit %q is not supported for type %s", name, v.Kind)
}

func extract(name string, v value.Value) (value.Value, error) {
	unit, ok := timeUnits[strings.ToLower(name)]
	switch {
	case !ok || v.Kind == value.Date && unit.ofClock != nil:
	case v.IsInfinite() && unit.grows:
		return value.OfBig(&apd.Decimal{Form: apd.Infinite, Negative: v.Int < 0}), nil
	case v.IsInfinite():
		return value.Value{}, nil
	case unit.ofClock == nil && unit.ofDate == nil:
		return epoch(v)
	case unit.ofClock != nil && v.Kind.IsCalendar():
		_, clock := value.SplitDays(v.Int)
		return unit.ofClock(clock), nil
	case unit.ofClock != nil:
		return unit.ofClock(v.Int + v.Span.Micros), nil
	case v.Kind.IsCalendar():
		return value.OfDecimal(int64(unit.ofDate(v.Time())), 0), nil
	case v.Kind == value.Interval && unit.ofSpan != nil:
		return value.OfDecimal(int64(unit.ofSpan(v.Span)), 0), nil
	}
	return value.Value{}, badUnit(name, v)
}

// epoch counts an interval's years as 365.25 days and its months as 30.
func epoch(v value.Value) (value.Value, error) {
	if v.Kind == value.Date {
		return value.OfDecimal(v.Int/value.Second, 0), nil
	}
	s := v.Span
	quarterDays := 1461*int64(s.Months/12) + 120*int64(s.Months%12) + 4*int64(s.Days)
	return CalculateDecimals(Plus, value.OfDecimal(quarterDays*(value.Day/value.Second/4), 0), value.OfDecimal(v.Int+s.Micros, 6))
}

func truncateTime(name string, v value.Value) (value.Value, error) {
	switch unit, ok := timeUnits[strings.ToLower(name)]; {
	case v.Kind == value.Interval:
		return truncateSpan(name, v)
	case !ok || unit.micros == 0 && unit.start == nil:
		return value.Value{}, badUnit(name, v)
	case v.IsInfinite():
		return v, nil
	case unit.micros > 0:
		_, clock := value.SplitDays(v.Int)
		return value.Value{Kind: v.Kind, Int: v.Int - clock%unit.micros}, nil
	default:
		year, month, day := unit.start(v.Time())
		return checkTimestamp(v.Kind, time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMicro(), true)
	}
}
