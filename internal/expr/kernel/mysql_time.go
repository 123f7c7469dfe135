package kernel

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
)

// MySQLUnits holds the length of each simple unit of INTERVAL.
var MySQLUnits = map[string]value.Span{
	"microsecond": {Micros: 1}, "second": {Micros: value.Second}, "minute": {Micros: value.Minute}, "hour": {Micros: value.Hour},
	"day": {Days: 1}, "week": {Days: 7}, "month": {Months: 1}, "quarter": {Months: 3}, "year": {Months: 12},
}

// MySQLFields reads the units of EXTRACT, and the functions of the same names.
var MySQLFields = map[string]func(t time.Time) int{
	"year": time.Time.Year, "quarter": timeUnits["quarter"].ofDate, "month": timeUnits["month"].ofDate,
	"day": time.Time.Day, "dayofmonth": time.Time.Day, "dayofyear": time.Time.YearDay, "weekday": sinceMonday,
	"hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
	"week":        func(t time.Time) int { _, week := mysqlWeek(t, 0); return week },
	"weekofyear":  timeUnits["week"].ofDate,
	"year_month":  func(t time.Time) int { return t.Year()*100 + int(t.Month()) },
	"to_days":     func(t time.Time) int { days, _ := value.SplitDays(t.UnixMicro()); return int(days) + daysTo1970 },
	"dayofweek":   func(t time.Time) int { return int(t.Weekday()) + 1 },
	"microsecond": func(t time.Time) int { return t.Nanosecond() / 1000 },
}

var mysqlTimeFunctions = map[string]Function{
	"mysql_interval": {Run: func(c *Call) (value.Value, error) {
		n, unit := c.Args[0].Int, MySQLUnits[c.Str(1)]
		micros, ok := Multiply(n, unit.Micros)
		return checkSpan(n*int64(unit.Months), n*int64(unit.Days), micros, ok && (unit.Micros != 0 || n == int64(int32(n))))
	}},
	"compound_interval": {Run: compoundInterval},
	"mysql_date_add":    Infallible(func(c *Call) value.Value { return mysqlAddSpan(c, 1) }),
	"mysql_date_sub":    Infallible(func(c *Call) value.Value { return mysqlAddSpan(c, -1) }),
	"mysql_field": Infallible(func(c *Call) value.Value {
		if c.Args[1].IsInfinite() {
			return value.Value{}
		}
		return value.OfInt(int64(MySQLFields[c.Str(0)](c.Args[1].Time())))
	}),
	"date_format": Infallible(dateFormat),
	"time_format": {PatternArg: 2, Run: timeFormat},
	"maketime":    Infallible(mysqlMakeTime),
	"period_diff": Infallible(func(c *Call) value.Value {
		return value.OfInt(monthOfPeriod(c.Args[0].Int) - monthOfPeriod(c.Args[1].Int))
	}),
	"period_add": Infallible(func(c *Call) value.Value {
		month := int64(uint32(monthOfPeriod(c.Args[0].Int) + c.Args[1].Int))
		if c.Args[0].Int == 0 || month == 0 {
			return value.OfInt(0)
		}
		return value.OfInt(fullYear(month/12)*100 + month%12 + 1)
	}),
}

func mysqlAddSpan(c *Call, sign int64) value.Value {
	v, err := AddSpan(c.Args[0], c.Args[1].Span, sign)
	if year := v.Time().Year(); err != nil || !v.IsInfinite() && (year < 0 || year > 9999) {
		return value.Value{}
	}
	return v
}

// dateLayouts are DATE_FORMAT's specifiers as Go's layouts.
var dateLayouts = map[byte]string{
	'Y': "2006", 'y': "06", 'm': "01", 'c': "1", 'M': "January", 'b': "Jan", 'd': "02", 'e': "2", 'j': "002",
	'W': "Monday", 'a': "Mon", 'H': "15", 'h': "03", 'I': "03", 'l': "3", 'i': "04", 's': "05", 'S': "05",
	'p': "PM", 'T': "15:04:05", 'r': "03:04:05 PM",
}

func dateFormat(c *Call) value.Value {
	if c.Args[0].IsInfinite() || c.Str(1) == "" {
		return value.Value{}
	}
	var out strings.Builder
	for t, rest := c.Args[0].Time(), c.Str(1); ; rest = rest[1:] {
		at := strings.IndexByte(rest, '%')
		if at < 0 || at == len(rest)-1 {
			return value.OfText(out.String() + rest)
		}
		out.WriteString(rest[:at])
		rest = rest[at+1:]
		out.WriteString(formatField(t, rest[:1]))
	}
}

// weekModes are those of WEEK that the specifiers stand for.
var weekModes = map[string]int64{"U": 0, "u": 1, "V": 2, "v": 3, "X": 2, "x": 3}

func formatField(t time.Time, specifier string) string {
	if layout, ok := dateLayouts[specifier[0]]; ok {
		return t.Format(layout)
	}
	switch specifier {
	case "k":
		return strconv.Itoa(t.Hour())
	case "w":
		return strconv.Itoa(int(t.Weekday()))
	case "D":
		return strconv.Itoa(t.Day()) + OrdinalSuffix(t.Day())
	case "f":
		return fmt.Sprintf("%06d", t.Nanosecond()/1000)
	case "U", "u", "V", "v":
		_, week := mysqlWeek(t, weekModes[specifier])
		return fmt.Sprintf("%02d", week)
	case "X", "x":
		year, _ := mysqlWeek(t, weekModes[specifier])
		return fmt.Sprintf("%04d", year)
	}
	return specifier
}

func fullYear(year int64) int64 {
	if year < 100 {
		return yearOfTwoDigits(year)
	}
	return year
}

// monthOfPeriod counts the months before a period such as 202403 or 2403.
func monthOfPeriod(period int64) int64 {
	if period <= 0 || period > 999912 {
		return 0
	}
	return fullYear(period/100)*12 + period%100 - 1
}

// mysqlMakeTime clips its result to the range of a TIME.
func mysqlMakeTime(c *Call) value.Value {
	const longest = 839*value.Hour - value.Second
	hours, minutes, seconds := min(max(c.Args[0].Int, -839), 839), c.Args[1].Int, c.Args[2].Int
	if uint64(minutes) > 59 || uint64(seconds) > 59 {
		return value.Value{}
	}
	micros := min(max(hours, -hours)*value.Hour+minutes*value.Minute+seconds*value.Second, longest)
	if hours < 0 {
		micros = -micros
	}
	return value.Value{Kind: value.Time, Int: micros}
}

// timeFormat is DATE_FORMAT for a time, which may be negative or longer than a day.
func timeFormat(c *Call) (value.Value, error) {
	for _, specifier := range DateSpecifiers(c.Str(1)) {
		if !strings.ContainsAny(specifier[1:], "HkhIlisSfpTr%") {
			return value.Value{}, Unsupportedf("%s in TIME_FORMAT is not supported", specifier)
		}
	}
	micros := max(c.Args[0].Int, -c.Args[0].Int)
	hours := fmt.Sprintf("%02d", micros/value.Hour)
	format := strings.NewReplacer("%%", "%%", "%H", hours, "%k", strconv.FormatInt(micros/value.Hour, 10), "%T", hours+":%i:%s").Replace(c.Str(1))
	text := dateFormat(&Call{Args: []value.Value{{Kind: value.Timestamp, Int: micros}, value.OfText(format)}})
	if c.Args[0].Int < 0 && !text.IsNull() {
		text.Str = "-" + text.Str
	}
	return text, nil
}
