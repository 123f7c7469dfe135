package kernel

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
)

const (
	// daysTo1970 counts from the day that TO_DAYS calls 0.
	daysTo1970 = 719528
	// lastUnixTime is the last microsecond that a TIMESTAMP holds.
	lastUnixTime = (math.MaxInt32+1)*value.Second - 1
	// longestTime is the greatest TIME.
	longestTime = 839*value.Hour - 1
)

var mysqlCalendarFunctions = map[string]Function{
	"last_day": ofFiniteDate(func(_ *Call, t time.Time) value.Value {
		return value.OfTime(value.Date, t.AddDate(0, 0, value.DaysIn(t.Year(), t.Month())-t.Day()))
	}),
	"mysql_week": ofFiniteDate(func(c *Call, t time.Time) value.Value {
		_, week := mysqlWeek(t, c.IntOr(1, 0))
		return value.OfInt(int64(week))
	}),
	"mysql_yearweek": ofFiniteDate(func(c *Call, t time.Time) value.Value {
		year, week := mysqlWeek(t, c.IntOr(1, 0)|2)
		return value.OfInt(int64(year*100 + week))
	}),
	"makedate": Infallible(func(c *Call) value.Value {
		year, day := c.Args[0].Int, c.Args[1].Int
		if year < 0 || year > 9999 || day < 1 || day > 1<<22 {
			return value.Value{}
		}
		if year < 100 {
			year = yearOfTwoDigits(year)
		}
		return mysqlDate(time.Date(int(year), 1, int(day), 0, 0, 0, 0, time.UTC))
	}),
	"from_days": Infallible(func(c *Call) value.Value {
		return mysqlDate(time.Date(1970, 1, int(min(max(c.Args[0].Int, 0), 1<<22))-daysTo1970+1, 0, 0, 0, 0, time.UTC))
	}),
	"timestampdiff": {Run: timestampDiff},
	"unix_timestamp": {NeverFails: true, Run: func(c *Call) (v value.Value, err error) {
		if v = c.Args[0]; v.Kind != value.TimestampTZ {
			v, err = c.Env.instant(v)
		}
		if err == nil && (v.Int < value.Second || v.Int > lastUnixTime) && c.Site.ReadsMySQL8() {
			return secondsOf(unixTimeOfMySQL8(v.Int), c.Result), nil
		}
		if err != nil || v.Int < 0 || v.Int > lastUnixTime {
			return value.Value{}, err
		}
		return secondsOf(v.Int, c.Result), nil
	}},
	"time_to_sec": Infallible(func(c *Call) value.Value { return secondsOf(c.Args[0].Int, c.Result) }),
	"from_unixtime": {NeverFails: true, Run: func(c *Call) (value.Value, error) {
		if micros, ok := microsOf(c.Args[0]); ok && SignOf(c.Args[0]) >= 0 && micros <= lastUnixTime {
			return c.Env.wallClock(value.Value{Kind: value.TimestampTZ, Int: micros})
		}
		return value.Value{}, nil
	}},
	"sec_to_time": {Run: func(c *Call) (value.Value, error) { return checkTime(microsOf(c.Args[0])) }},
	"timediff": {Run: func(c *Call) (value.Value, error) {
		return checkTime(calculateInts(Minus, c.Args[0].Int, c.Args[1].Int))
	}},
	"convert_tz":  {PatternArg: 3, Run: convertZone},
	"str_to_date": {Run: strToDate},
}

func ofFiniteDate(run func(c *Call, t time.Time) value.Value) Function {
	return Infallible(func(c *Call) value.Value {
		if c.Args[0].IsInfinite() {
			return value.Value{}
		}
		return run(c, c.Args[0].Time())
	})
}

// mysqlDate returns t as a date. It is NULL outside MySQL's years, where MySQL has NULL or
// a zero date.
func mysqlDate(t time.Time) value.Value {
	if t.Year() < 1 || t.Year() > 9999 {
		return value.Value{}
	}
	return value.OfTime(value.Date, t)
}

// mysqlWeek numbers weeks in one of WEEK's eight modes.
func mysqlWeek(t time.Time, mode int64) (year, week int) {
	startsMonday, hasNoZero := mode&1 != 0, mode&2 != 0
	// A week belongs to the year of its first day, or of its fourth.
	deciding := t.AddDate(0, 0, 3*OneIf(startsMonday == (mode&4 == 0))-(int(t.Weekday())+6*OneIf(startsMonday))%7)
	switch year, week = deciding.Year(), (deciding.YearDay()+6)/7; {
	case hasNoZero || year == t.Year():
		return year, week
	case year < t.Year():
		return t.Year(), 0
	}
	return t.Year(), 53
}

func timestampDiff(c *Call) (value.Value, error) {
	unit, early, late, sign := MySQLUnits[c.Str(0)], c.Args[1], c.Args[2], int64(1)
	if early.Int > late.Int {
		early, late, sign = late, early, -1
	}
	micros, ok := calculateInts(Minus, late.Int, early.Int)
	switch {
	case !ok || early.IsInfinite() || late.IsInfinite():
		return value.Value{}, errTimestampRange
	case unit.Months == 0:
		return value.OfInt(sign * (micros / (int64(unit.Days)*value.Day + unit.Micros))), nil
	}
	months, days, _ := fieldsBetween(early, late)
	return value.OfInt(sign * ((months - int64(OneIf(days < 0))) / int64(unit.Months))), nil
}

// secondsOf converts microseconds to seconds, with the decimals that t declares, or with
// all six if those are too few.
func secondsOf(micros int64, t value.Type) value.Value {
	exact := value.OfDecimal(micros, 6)
	if declared := Rescale(exact, t.Scale, towardZero); value.Compare(declared, exact) == 0 {
		return declared
	}
	return exact
}

func microsOf(seconds value.Value) (micros int64, ok bool) {
	v := Rescale(seconds, 6, towardZero)
	return v.Int, v.Big == nil
}

func checkTime(micros int64, ok bool) (value.Value, error) {
	if !ok || micros > longestTime || micros < -longestTime {
		return value.Value{}, outOfRange(value.TimeType)
	}
	return value.Value{Kind: value.Time, Int: micros}, nil
}

var mysqlOffset = regexp.MustCompile(`^([+-])(0?\d|1[0-2]|13:00$):?([0-5]\d)?$`)

// convertZone is CONVERT_TZ. It takes only offsets, since whether a server knows a zone's
// name depends on its tables.
func convertZone(c *Call) (value.Value, error) {
	var offsets [2]int64
	for i := range offsets {
		if c.Str(i+1) == "" {
			continue
		}
		span, err := value.Parse(value.IntervalType, c.Str(i+1))
		if !mysqlOffset.MatchString(c.Str(i+1)) || err != nil {
			return value.Value{}, Unsupportedf("the time zone %.80q in CONVERT_TZ is not supported: use an offset such as +02:00", c.Str(i+1))
		}
		offsets[i] = span.Span.Micros
	}
	v := c.Args[0]
	if c.Str(1) == "" || c.Str(2) == "" {
		return value.Value{}, nil
	}
	if utc := v.Int - offsets[0]; !v.IsInfinite() && utc >= value.Second && utc <= lastUnixTime {
		v.Int = utc + offsets[1]
	}
	return v, nil
}

var dateSpecifier = regexp.MustCompile(`(?s)%.`)

// DateSpecifiers lists the specifiers, such as %Y, in a format of MySQL's.
func DateSpecifiers(format string) []string { return dateSpecifier.FindAllString(format, -1) }

func strToDate(c *Call) (value.Value, error) {
	var f dateFields
	text, ok := c.Str(0), true
	for format := c.Str(1); format != "" && ok; format = format[1:] {
		if text = strings.TrimLeft(text, blanks); text == "" {
			break
		}
		if format[0] == '%' && len(format) > 1 {
			format = format[1:]
			text, ok = f.readSpecifier(format[0], text)
		} else if !strings.Contains(blanks, format[:1]) {
			text, ok = strings.CutPrefix(text, format[:1])
		}
	}
	clock, isClock := f.clock()
	switch kind := c.Result.Kind; {
	case !ok || !isClock || f.month > 12 || f.day > 31:
		return value.Value{}, nil
	case kind == value.Time:
		return value.Value{Kind: kind, Int: clock}, nil
	case f.month == 0 || f.day == 0:
		return value.Value{}, nil // Like any zero date.
	}
	day, err := midnight(f.year, f.month, f.day)
	if err != nil || f.year == 0 {
		return value.Value{}, fmt.Errorf("%w: %.80q", errFieldRange, c.Str(0))
	}
	return value.Value{Kind: c.Result.Kind, Int: day + clock}, nil
}

func (f *dateFields) readSpecifier(letter byte, text string) (rest string, ok bool) {
	if words := fieldWords[dateLayouts[letter]]; words != nil {
		return f.readWord(letter, words, text)
	}
	digits, signed := strings.CutPrefix(text, "+")
	width := 2
	switch letter {
	case 'Y':
		width = 4
	case 'f':
		width = 6
	}
	// A sign counts as one of the field's characters.
	n, length, rest := cutDigits(digits, width-OneIf(signed))
	switch letter {
	case 'Y', 'y':
		f.year = n
		if length+OneIf(signed) <= 2 {
			f.year = yearOfTwoDigits(n)
		}
	case 'm', 'c':
		f.month = n
	case 'd', 'e':
		f.day = n
	case 'D':
		f.day, rest = n, rest[min(2, len(rest)):]
	case 'H', 'k':
		f.hour = n
	case 'h', 'I', 'l':
		f.hour, f.twelveHours = n, true
	case 'i':
		f.minute = n
	case 'f':
		f.micros = n * int64(math.Pow10(6-length-OneIf(signed)))
	default:
		f.second = n
	}
	return rest, length > 0
}

// readWord reads the name of a month or a day, or AM or PM. A name may be cut short, as
// long as only one of words starts so.
func (f *dateFields) readWord(letter byte, words []string, text string) (rest string, ok bool) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return isAlphanumeric(r) && r > '9' })
	if letter == 'p' {
		rest = text[min(2, len(text)):]
	}
	word := strings.ToLower(text[:len(text)-len(rest)])
	begins := func(name string) bool { return strings.HasPrefix(strings.ToLower(name), word) }
	at := slices.IndexFunc(words, begins)
	switch letter {
	case 'p':
		f.afternoon = at == 1
		return rest, at >= 0 && f.twelveHours && len(word) == 2
	case 'M', 'b':
		f.month = int64(at + 1)
	}
	return rest, at >= 0 && !slices.ContainsFunc(words[at+1:], begins)
}

// compoundUnits are the units of INTERVAL '1:30' HOUR_MINUTE and its kin, in order.
var compoundUnits = []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

// CompoundUnits lists the parts of a unit such as DAY_MINUTE, or is nil.
func CompoundUnits(compound string) []string {
	first, last, _ := strings.Cut(compound, "_")
	from, to := slices.Index(compoundUnits, first), slices.Index(compoundUnits, last)
	if from < 0 || to <= from || from < 2 && to >= 2 || last == "microsecond" {
		return nil
	}
	return compoundUnits[from : to+1]
}

var compoundText = regexp.MustCompile(`^ *-?\d{1,8}([-:. ]\d{1,8})*$`)

// compoundInterval reads an interval such as '1:30' HOUR_MINUTE. If there are too few
// numbers, they belong to the last units.
func compoundInterval(c *Call) (value.Value, error) {
	units := CompoundUnits(c.Str(1))
	numbers := strings.FieldsFunc(c.Str(0), func(r rune) bool { return r < '0' || r > '9' })
	if !compoundText.MatchString(c.Str(0)) || len(numbers) > len(units) {
		return value.Value{}, Unsupportedf("INTERVAL %.80q %s is not supported", c.Str(0), strings.ToUpper(c.Str(1)))
	}
	sign := int64(1 - 2*OneIf(strings.TrimLeft(c.Str(0), " ")[0] == '-'))
	var months, days, micros int64
	for i, name := range units[len(units)-len(numbers):] {
		n, _ := strconv.ParseInt(numbers[i], 10, 64) // It has at most 8 digits.
		unit := MySQLUnits[name]
		months, days, micros = months+n*int64(unit.Months), days+n*int64(unit.Days), micros+n*unit.Micros
	}
	return checkSpan(sign*months, sign*days, sign*micros, true)
}

// unixTimeOfMySQL8 returns micros, or 0 if it is outside MySQL 8's range, which ends in
// the year 3001.
func unixTimeOfMySQL8(micros int64) int64 {
	const last = 32536771200*value.Second - 1
	if micros < value.Second || micros > last {
		return 0
	}
	return micros
}
