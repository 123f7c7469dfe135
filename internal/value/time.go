package value

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
)

// Lengths of time, in microseconds.
const (
	Second = 1_000_000
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// The finite dates and timestamps run from 24 November 4714 BC, as in
// PostgreSQL, to the end of the year 294,000.
const (
	MinTimestamp = -2440588 * Day
	MaxTimestamp = 106662133*Day - 1
	maxYear      = 294000
)

// OfTime makes a value of a date or time Kind. A TimestampTZ is t's instant;
// the others are what t's own wall clock shows.
func OfTime(kind Kind, t time.Time) Value {
	seconds := t.Unix()
	if kind != TimestampTZ {
		_, offset := t.Zone()
		seconds += int64(offset)
	}
	seconds = min(max(seconds, NegInfinity/Second+2*Day/Second), Infinity/Second-2)
	micros, fraction := seconds*Second, int64(math.RoundToEven(float64(t.Nanosecond())/1000))
	_, clock := SplitDays(micros)
	switch {
	case kind == Date:
		return Value{Kind: Date, Int: micros - clock}
	case kind == Time && clock == 0 && t.Year() == 0 && t.YearDay() == 2:
		// lib/pq delivers 24:00 as midnight of the next day.
		return Value{Kind: Time, Int: Day}
	case kind == Time:
		return Value{Kind: Time, Int: clock + fraction}
	}
	return Value{Kind: kind, Int: micros + fraction}
}

// SplitDays divides microseconds into whole days, rounded down, and the rest.
func SplitDays(micros int64) (days, rest int64) {
	days, rest = micros/Day, micros%Day
	if rest < 0 {
		return days - 1, rest + Day
	}
	return days, rest
}

// IsInfinite reports whether a date or timestamp is one of the infinities.
func (v Value) IsInfinite() bool { return v.Int == Infinity || v.Int == NegInfinity }

// Time is a finite date or time in UTC. A Time falls on 1 January of the year 0.
func (v Value) Time() time.Time {
	if v.Kind == Time {
		return time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(v.Int) * time.Microsecond)
	}
	return time.UnixMicro(v.Int).UTC()
}

// DaysIn is the length of a month.
func DaysIn(year int, month time.Month) int {
	if month == time.February && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}

// ParseMoment reads a TimestampTZ, or a Timestamp if the text names no zone.
func ParseMoment(s string) (Value, error) {
	v, zoned, err := parseTimestamp(TimestampTZ, strings.Trim(s, blanks))
	if err != nil {
		return Value{}, inputError(err, TimestampTZType, s)
	}
	if !zoned {
		v.Kind = Timestamp
	}
	return v, nil
}

func parseTimestamp(kind Kind, s string) (_ Value, zoned bool, _ error) {
	if s != "" && !isDigit(s[0]) {
		n, ok := namedTimestamps[strings.ToLower(s)]
		if !ok {
			return Value{}, false, errSyntax
		}
		return Value{Kind: kind, Int: n}, true, nil
	}
	s, bc := cutEra(s)
	c := cursor{s}
	micros, err := c.date(bc)
	if err != nil {
		return Value{}, false, err
	}
	var clock, offset int64
	c.skipSpaces()
	if c.take('T') || c.take('t') || c.rest != "" && isDigit(c.rest[0]) {
		if clock, err = c.clock(); err == nil && clock > Day {
			err = errRange
		}
	}
	c.skipSpaces()
	if err == nil && c.rest != "" {
		zoned = true
		offset, err = c.zone()
	}
	if kind != Date {
		micros += clock
	}
	if kind == TimestampTZ {
		micros -= offset
	}
	if err == nil && (micros < MinTimestamp || micros > MaxTimestamp) {
		err = errRange
	}
	return Value{Kind: kind, Int: micros}, zoned, err
}

var namedTimestamps = map[string]int64{"infinity": Infinity, "+infinity": Infinity, "-infinity": NegInfinity, "epoch": 0}

func cutEra(s string) (rest string, bc bool) {
	if n := len(s) - 3; n > 0 && s[n] == ' ' {
		if bc = strings.EqualFold(s[n:], " bc"); bc || strings.EqualFold(s[n:], " ad") {
			return s[:n], bc
		}
	}
	return s, false
}

// date reads a year, month and day, in that order.
func (c *cursor) date(bc bool) (int64, error) {
	year, width := c.number()
	var month, day int64
	switch {
	case width >= 3 && c.rest != "" && (c.rest[0] == '-' || c.rest[0] == '/'):
		separator := c.rest[0]
		c.take(separator)
		month, _ = c.number()
		if !c.take(separator) {
			return 0, errSyntax
		}
		day, _ = c.number()
	case width == 8:
		year, month, day = year/10000, year/100%100, year%100
	default:
		return 0, errSyntax
	}
	if year < 1 || year > maxYear {
		return 0, errRange
	}
	if bc {
		year = 1 - year
	}
	if year < -4713 || month < 1 || month > 12 || day < 1 || day > int64(DaysIn(int(year), time.Month(month))) {
		return 0, errRange
	}
	return time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC).UnixMicro(), nil
}

// clock reads hours, minutes and optional seconds. The hours may exceed 24.
func (c *cursor) clock() (int64, error) {
	hours, width := c.number()
	if width == 0 || !c.take(':') {
		return 0, errSyntax
	}
	minutes, width := c.number()
	var seconds, fraction int64
	if width > 0 && c.take(':') {
		seconds, width = c.number()
		if c.take('.') {
			fraction = fractionMicros(c.digits())
		}
	}
	if width == 0 {
		return 0, errSyntax
	}
	if hours >= math.MaxInt64/Hour || minutes > 59 || seconds > 60 {
		return 0, errRange
	}
	return hours*Hour + minutes*Minute + seconds*Second + fraction, nil
}

func fractionMicros(digits string) int64 {
	if len(digits) <= 6 {
		n, _ := (&cursor{digits}).number()
		return n * powersOfTen[6-len(digits)]
	}
	f, _ := strconv.ParseFloat("."+digits, 64) // Digits always parse.
	return int64(math.RoundToEven(f * Second))
}

// zone reads the rest of the text as an optional offset from UTC. A name after
// an offset, as Go's Time.String writes one, adds nothing.
func (c *cursor) zone() (int64, error) {
	c.skipSpaces()
	if c.rest == "" {
		return 0, nil
	}
	sign := c.sign()
	if sign == 0 {
		if w := c.word(); c.rest == "" && (w == "z" || w == "utc" || w == "gmt") {
			return 0, nil
		}
		return 0, errSyntax
	}
	hours, width := c.number()
	var minutes, seconds int64
	if width > 2 {
		hours, minutes = hours/100, hours%100
	} else if c.take(':') {
		minutes, _ = c.number()
		if c.take(':') {
			seconds, _ = c.number()
		}
	}
	if c.take(' ') {
		if c.sign() != 0 {
			c.digits()
		} else if w := c.while(func(b byte) bool { return b-'A' < 26 }); len(w) < 3 {
			return 0, errSyntax
		}
	}
	if width == 0 || c.rest != "" {
		return 0, errSyntax
	}
	if hours > 15 || minutes > 59 || seconds > 59 {
		return 0, errRange
	}
	return sign * (hours*Hour + minutes*Minute + seconds*Second), nil
}

// ParseTimeOfDay reads a Time as PostgreSQL does: without a sign, and up to 24:00.
func ParseTimeOfDay(s string) (Value, error) {
	v, signed, err := parseTime(strings.Trim(s, blanks))
	switch {
	case err != nil:
	case signed:
		err = errSyntax
	case v.Int > Day:
		err = errRange
	default:
		return v, nil
	}
	return Value{}, inputError(err, Type{Kind: Time}, s)
}

// parseTime reads a time in MySQL's range, which is 838 hours either side of midnight.
func parseTime(s string) (_ Value, signed bool, _ error) {
	c := cursor{s}
	if _, err := c.date(false); err != nil || !c.take(' ') && !c.take('T') {
		c.rest = s
	}
	sign := c.sign()
	micros, err := c.clock()
	if err == nil {
		_, err = c.zone()
	}
	if err == nil && micros >= 839*Hour {
		err = errRange
	}
	return Value{Kind: Time, Int: cmp.Or(sign, 1) * micros}, sign != 0, err
}
