package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/value"
)

const blanks = " \t\n\r\v\f"

// dateFields are what to_timestamp and STR_TO_DATE have read so far.
type dateFields struct {
	year, month, day, hour, minute, second, micros int64
	twelveHours, afternoon                         bool
}

// clock reports whether the fields make a time of day.
func (f dateFields) clock() (micros int64, ok bool) {
	hour := f.hour
	if f.twelveHours {
		hour = hour%12 + 12*int64(OneIf(f.afternoon))
	}
	ok = hour < 24 && f.minute < 60 && f.second < 60 && f.micros < value.Second && (!f.twelveHours || f.hour >= 1 && f.hour <= 12)
	return hour*value.Hour + f.minute*value.Minute + f.second*value.Second + f.micros, ok
}

// yearOfTwoDigits maps 0 to 99 to the years from 1970 to 2069.
func yearOfTwoDigits(year int64) int64 { return 1900 + year + 100*int64(OneIf(year < 70)) }

// calendarNames lists the months or the days of the week as Go's layout writes them.
func calendarNames(layout string) (names []string) {
	for i := range 12 {
		if strings.HasPrefix(layout, "Jan") {
			names = append(names, time.Date(0, time.Month(i+1), 1, 0, 0, 0, 0, time.UTC).Format(layout))
		} else if i < 7 {
			names = append(names, time.Date(0, 1, i, 0, 0, 0, 0, time.UTC).Format(layout))
		}
	}
	return names
}

var fieldWords = map[string][]string{
	"January": calendarNames("January"), "Jan": calendarNames("Jan"), "Monday": calendarNames("Monday"), "Mon": calendarNames("Mon"),
	"PM": {"AM", "PM"},
}

// cutDigits takes at most limit digits.
func cutDigits(s string, limit int) (n int64, length int, rest string) {
	length = min(len(s)-len(strings.TrimLeft(s, "0123456789")), limit)
	n, _ = strconv.ParseInt(s[:length], 10, 64) // No digits are 0.
	return n, length, s[length:]
}

// templateReader reads text as leniently as PostgreSQL's to_timestamp.
type templateReader struct {
	dateFields
	rest string
	// skipped counts the separators that were read beyond those of the template.
	skipped                 int
	afterMinus, west, zoned bool
	zoneHours, zoneMinutes  int64
	// isoDay is -1 until it is read. The server reads a quarter, and ignores it.
	isoWeek, isoDay, yearDay, quarter int64
}

func toTimestamp(c *Call) (value.Value, error) {
	parts, err := templates.Get(c.Str(1))
	if err != nil {
		return value.Value{}, err
	}
	r := templateReader{rest: c.Str(0), isoDay: -1}
	if !namesDayOneWay(parts) {
		return value.Value{}, Unsupportedf("reading the fields of %.80q together is not supported", c.Str(1))
	}
	for i, p := range parts {
		if p.field != "" && (p.ordinal != "" || r.target(p) == nil && fieldWords[wordFields[p.field]] == nil) {
			return value.Value{}, Unsupportedf("reading %s%s with to_date or to_timestamp is not supported", p.written, p.ordinal)
		}
		if target := r.target(p); target != nil && slices.ContainsFunc(parts[:i], func(q templatePart) bool { return r.target(q) == target }) {
			return value.Value{}, Unsupportedf("a template that reads %s a second time is not supported", p.written)
		}
		if r.rest != "" && !r.read(p, i == 0, parts[i+1:]) {
			return value.Value{}, fmt.Errorf("invalid value for %s in %.80q", p.written, c.Str(0))
		}
	}
	day, err := r.date()
	clock, ok := r.clock()
	if err != nil || !ok || r.zoneHours > 15 || r.zoneMinutes > 59 {
		return value.Value{}, fmt.Errorf("%w: %.80q", errFieldRange, c.Str(0))
	}
	if kind := c.Result.Kind; kind == value.Date {
		return checkTimestamp(kind, day, true)
	}
	if !r.zoned {
		return c.Env.instant(value.Value{Kind: value.Timestamp, Int: day + clock})
	}
	offset := (r.zoneHours*value.Hour + r.zoneMinutes*value.Minute) * int64(1-2*OneIf(r.west))
	return checkTimestamp(value.TimestampTZ, day+clock-offset, true)
}

// namesDayOneWay reports whether a template keeps to months, to ISO weeks, or to days of the year.
func namesDayOneWay(parts []templatePart) bool {
	has := func(fields ...string) bool {
		return slices.ContainsFunc(parts, func(p templatePart) bool { return slices.Contains(fields, p.field) })
	}
	byMonth := has("MM", "MON", "MONTH", "DD")
	if has("IYYY", "IW", "ID") {
		return has("IYYY") && has("IW") && !byMonth && !has("YYYY", "YY", "DDD", "DAY", "DY")
	}
	return !has("DDD") || has("YYYY", "YY") && !byMonth
}

// date is the midnight of the day that was read.
func (r *templateReader) date() (int64, error) {
	day, err := midnight(r.year, cmp.Or(r.month, 1), cmp.Or(r.day, 1))
	switch {
	case err != nil:
		return 0, err
	case r.isoWeek > 99999 || r.yearDay > 0 && (r.year == 0 || r.yearDay > 337+int64(value.DaysIn(int(r.year), time.February))):
		return 0, errFieldRange
	case r.isoWeek > 0:
		// 4 January is always in the first week. Any day but 1 to 6 is Sunday.
		monday := 3 - int64(sinceMonday(time.UnixMicro(day+3*value.Day).UTC()))
		weekday := min(cmp.Or(max(r.isoDay, -r.isoDay), 7), 7)
		return day + (monday+7*(r.isoWeek-1)+weekday-1)*value.Day, nil
	}
	return day + max(r.yearDay-1, 0)*value.Day, nil
}

// target is where a field's number goes, if we read that field.
func (r *templateReader) target(p templatePart) *int64 {
	switch p.field {
	case "YYYY", "YY", "IYYY":
		return &r.year
	case "IW":
		return &r.isoWeek
	case "ID":
		return &r.isoDay
	case "DDD":
		return &r.yearDay
	case "Q":
		return &r.quarter
	case "MM", "MON", "MONTH":
		return &r.month
	case "DD":
		return &r.day
	case "HH24", "HH12", "HH":
		return &r.hour
	case "MI":
		return &r.minute
	case "SS":
		return &r.second
	case "MS", "US":
		return &r.micros
	case "TZH":
		return &r.zoneHours
	case "TZM":
		return &r.zoneMinutes
	}
	return nil
}

func (r *templateReader) skipBlanks() {
	rest := strings.TrimLeft(r.rest, blanks)
	if rest != r.rest {
		r.skipped, r.rest, r.afterMinus = r.skipped+len(r.rest)-len(rest), rest, false
	}
}

func isSeparator(s string) bool {
	return s != "" && (strings.Contains(blanks, s[:1]) || s[0] > ' ' && s[0] < 0x7F && !isAlphanumeric(rune(s[0])))
}

func (r *templateReader) read(p templatePart, first bool, later []templatePart) bool {
	if first || p.field != "" {
		r.skipBlanks()
	}
	switch _, size := utf8.DecodeRuneInString(r.rest); {
	case p.field != "":
		ok := r.field(p, later)
		r.skipped, r.afterMinus = 0, false
		r.skipBlanks()
		return ok
	case !p.quoted && isSeparator(p.written) && isSeparator(r.rest):
		r.afterMinus, r.rest = r.rest[0] == '-', r.rest[1:]
	case !p.quoted && isSeparator(p.written), r.skipped > 0:
		r.skipped--
	default:
		r.rest = r.rest[size:]
	}
	return true
}

func (r *templateReader) field(p templatePart, later []templatePart) bool {
	var n int64
	var ok bool
	if words := fieldWords[wordFields[p.field]]; words != nil {
		n, ok = r.word(words)
	} else {
		n, ok = r.number(p, later)
	}
	switch p.field {
	case "AM", "PM":
		r.twelveHours, r.afternoon = true, n == 2
	case "HH", "HH12":
		r.twelveHours = true
	case "TZH", "TZM":
		r.zoned = true
	}
	if target := r.target(p); target != nil {
		*target = n
	}
	return ok
}

// word reads one of words, and returns its position from 1.
func (r *templateReader) word(words []string) (n int64, ok bool) {
	for i, word := range words {
		if len(r.rest) >= len(word) && strings.EqualFold(r.rest[:len(word)], word) {
			r.rest = r.rest[len(word):]
			return int64(i + 1), true
		}
	}
	return 0, false
}

// number takes all the digits there are, unless more digits follow in the template.
func (r *templateReader) number(p templatePart, later []templatePart) (n int64, ok bool) {
	if p.field == "TZH" {
		r.west = r.skipped > 0 && r.afterMinus
		if r.rest != "" && (r.rest[0] == '+' || r.rest[0] == '-') {
			r.west, r.rest = r.rest[0] == '-', r.rest[1:]
		}
	}
	width, least, most := cmp.Or(numberFields[p.field].width, 2), 1, 9
	if len(later) > 0 && !p.trimmed && later[0].startsWithDigit() {
		least, most = width, width
	}
	var length int
	n, length, r.rest = cutDigits(r.rest, most)
	switch {
	case p.isFraction():
		n *= int64(math.Pow10(6 - min(length, width)))
	case p.field == "YY" && length < 3:
		n = yearOfTwoDigits(n)
	case p.field == "YY" && length == 3:
		return 0, false
	}
	return n, length >= least && length < 9
}

func (p templatePart) startsWithDigit() bool {
	_, isNumber := numberFields[p.field]
	return isNumber || p.field == "TZM" || p.written[0] >= '0' && p.written[0] <= '9'
}
