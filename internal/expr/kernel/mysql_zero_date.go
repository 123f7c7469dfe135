package kernel

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
)

var mysqlZeroDateFunctions = map[string]Function{
	// compared_zero_date and zero_date read text as a zero date, and are NULL for other text.
	"compared_zero_date": {Run: func(c *Call) (value.Value, error) { return ParseZeroDate(c.Str(0), c.Result.Kind) }},
	"zero_date": {Run: func(c *Call) (value.Value, error) {
		v, err := ParseZeroDate(c.Str(0), c.Result.Kind)
		if v.IsDisplaced() {
			// Under some sql_modes a conversion makes it NULL.
			return value.Value{}, zeroPartRefusal(c.Str(0))
		}
		return v, err
	}},
	"carried_date": Infallible(carriedDate),
	// whole_date and nonzero_date change nothing, but onZeroDate refuses a partly zero
	// date for the first, and every zero date for the second.
	"whole_date":   {Run: func(c *Call) (value.Value, error) { return c.Args[0], nil }},
	"nonzero_date": {Run: func(c *Call) (value.Value, error) { return c.Args[0], nil }},
	// real_date is NULL for a date whose year, month or day is 0.
	"real_date": Infallible(func(c *Call) value.Value {
		if v := c.Args[0]; v.IsInfinite() || v.Time().Year() > 0 {
			return v
		}
		return value.Value{}
	}),
	// among_dates moves a time back until its integer is not that of a partly zero date.
	"among_dates": Infallible(func(c *Call) value.Value {
		v := c.Args[0]
		for (value.Value{Kind: value.Date, Int: v.Int}).IsZeroDate() {
			v.Int--
		}
		return v
	}),
}

var dateText = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?:\d\d?(?::\d\d?(?:\.\d{0,6})?)?))?$`)

// ParseZeroDate reads a date whose year, month or day is 0. It is NULL for any other text.
func ParseZeroDate(s string, kind value.Kind) (value.Value, error) {
	if !strings.Contains(s, "00") && !strings.Contains(s, "-0-") && !strings.HasSuffix(s, "-0") {
		return value.Value{}, nil
	}
	if s == "00000000" || s == "00000000000000" {
		s = "0000-00-00"
	}
	parts := dateText.FindStringSubmatch(s)
	if parts == nil {
		return value.Value{}, nil
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(parts[i]) // They are digits.
		return n
	}
	year, month, day := number(1), number(2), number(3)
	if year*month*day != 0 || month > 12 || day > 31 {
		return value.Value{}, nil
	}
	clock, err := value.ParseTimeOfDay(cmp.Or(parts[4], "0:0"))
	switch {
	case err != nil || clock.Int >= value.Day || kind != value.Timestamp && clock.Int != 0:
		return value.Value{}, nil
	case month*day != 0 && day <= value.DaysIn(1, time.Month(month)):
		return value.OfTime(kind, time.Date(0, time.Month(month), day, 0, 0, 0, 0, time.UTC).Add(time.Duration(clock.Int)*time.Microsecond)), nil
	case month*day != 0:
		return value.Value{}, nil
	}
	v, ok := value.Narrow(value.PartlyZeroTimestamp(year, month, day, clock.Int), value.Type{Kind: kind})
	if !ok {
		return value.Value{}, zeroPartRefusal(s)
	}
	return v, nil
}

func zeroPartRefusal(text string) error {
	return Unsupportedf("the date %s is not supported here, since its month or day is zero", text)
}

// onZeroDate computes a call that has one of MySQL's zero dates, zero, among its
// arguments. It refuses any function that it does not list.
func onZeroDate(fn Function, c *Call, zero value.Value) (value.Value, error) {
	year, month, day, clock := zero.ZeroDateParts()
	whole, to := year+month+day == 0, c.Result.Kind
	switch name := c.Name; {
	case c.IsCast && to == value.Text, name == "mysql_text", name == "greatest", name == "least":
		return fn.Run(c)
	case name == "real_date", name == "carried_date", name == "mysql_date_add", name == "mysql_date_sub", name == "difference", name == "timestampdiff",
		name == "mysql_week", name == "mysql_yearweek", name == "convert_tz", name == "last_day" && month == 0:
		return value.Value{}, nil
	case name == "mysql_field":
		return zeroDateField(c.Str(0), zero), nil
	case name == "date_format":
		return formatZeroDate(c.Str(1), zero)
	case c.IsCast && to == value.Time:
		return value.Value{Kind: to, Int: clock}, nil
	case c.IsCast && to == value.Date:
		return value.PartlyZeroDate(year, month, day), nil
	case to == value.Timestamp && (c.IsCast || name == "trunc_seconds" && clock%value.Second == 0):
		return value.PartlyZeroTimestamp(year, month, day, clock), nil
	case !whole:
	case name == "unix_timestamp" && zero.Kind == value.TimestampTZ:
		return value.OfDecimal(0, c.Result.Scale), nil
	case to.IsCalendar() && (c.IsCast || name == "whole_date" || name == "among_dates" || name == "trunc_seconds"):
		return value.Value{Kind: to, Int: zero.Int}, nil
	}
	return value.Value{}, Unsupportedf("computing with the date %s is not supported", zero.ZeroDateString())
}

// zeroDateField extracts a unit from a zero date. It is NULL for the units that count
// days.
func zeroDateField(unit string, zero value.Value) value.Value {
	year, month, day, clock := zero.ZeroDateParts()
	fields := map[string]int{"year": year, "quarter": (month + 2) / 3, "month": month, "day": day, "dayofmonth": day, "year_month": year*100 + month}
	if n, ok := fields[unit]; ok {
		return value.OfInt(int64(n))
	}
	switch unit {
	case "hour", "minute", "second", "microsecond":
		return value.OfInt(int64(MySQLFields[unit](time.UnixMicro(clock).UTC())))
	}
	return value.Value{}
}

func formatZeroDate(format string, zero value.Value) (v value.Value, err error) {
	year, month, day, clock := zero.ZeroDateParts()
	null := format == ""
	text := dateSpecifier.ReplaceAllStringFunc(format, func(specifier string) string {
		switch letter := specifier[1:]; letter {
		case "Y":
			return fmt.Sprintf("%04d", year)
		case "y":
			return fmt.Sprintf("%02d", year%100)
		case "m":
			return fmt.Sprintf("%02d", month)
		case "d":
			return fmt.Sprintf("%02d", day)
		case "c":
			return strconv.Itoa(month)
		case "e":
			return strconv.Itoa(day)
		case "M", "b", "H", "k", "h", "I", "l", "i", "s", "S", "f", "p", "T", "r", "%":
			null = null || month == 0 && (letter == "M" || letter == "b")
			return formatField(time.UnixMicro(clock).UTC().AddDate(0, max(month, 1)-1, 0), letter)
		case "W", "a", "w":
			if year+month == 0 {
				null = true
				return ""
			}
		}
		err = cmp.Or(err, Unsupportedf("%s in DATE_FORMAT of the date %s is not supported", specifier, zero.ZeroDateString()))
		return ""
	})
	if null || err != nil {
		return value.Value{}, err
	}
	return value.OfText(text), nil
}

// carriedDate is the next day if a time rounds up to it, and else NULL.
func carriedDate(c *Call) value.Value {
	v := c.Args[0]
	if v.Kind == value.Text {
		v, _ = value.Parse(value.TimestampType, v.Str) // Text that is not a time gives NULL here, and fails elsewhere.
	}
	if days, clock := value.SplitDays(v.Int); clock >= value.Day-value.Second/2 && !v.IsInfinite() {
		return value.Value{Kind: value.Date, Int: (days + 1) * value.Day}
	}
	return value.Value{}
}
