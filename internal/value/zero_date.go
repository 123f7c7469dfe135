package value

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// MySQL has dates that the calendar lacks. Most are held as integers that sort rightly
// among those of real dates.
//
// 0000-00-00 is the day before the first real one. A Date such as 2020-03-00 or
// 2020-00-15 is one of the last microseconds before the month that follows it, where no
// real Date lies. Timestamps use every microsecond, so such a Timestamp is displaced: it
// is held far below the calendar, and CompareTimestamps sorts it where it belongs.
const (
	// ZeroDate is 0000-00-00, as a Date or a timestamp.
	ZeroDate = MinTimestamp - Day
	// partlyZeroDates is the most such dates that precede a month: 00-00 to 00-31, and
	// 01-00.
	partlyZeroDates = 33
	// The displaced timestamps count years of 13 months of 32 days.
	firstDisplaced = -1 << 62
	displacedSpan  = 10000 * 13 * 32 * Day
)

// PartlyZeroDate is the Date that has these parts, of which month or day is 0.
func PartlyZeroDate(year, month, day int) Value {
	if year+month+day == 0 {
		return Value{Kind: Date, Int: ZeroDate}
	}
	next := monthAfter(year, month)
	if month == 0 {
		return Value{Kind: Date, Int: next - partlyZeroDates + int64(day)}
	}
	return Value{Kind: Date, Int: next - 1}
}

// PartlyZeroTimestamp is PartlyZeroDate for a Timestamp.
func PartlyZeroTimestamp(year, month, day int, clock int64) Value {
	if year+month+day == 0 {
		return Value{Kind: Timestamp, Int: ZeroDate + clock}
	}
	return Value{Kind: Timestamp, Int: firstDisplaced + int64((year*13+month)*32+day)*Day + clock}
}

func isDisplaced(micros int64) bool { return uint64(micros-firstDisplaced) < displacedSpan }

// IsDisplaced reports whether v is a Timestamp whose Int does not say where it sorts.
func (v Value) IsDisplaced() bool { return v.Kind == Timestamp && isDisplaced(v.Int) }

// SortsAsInts reports whether v's values are in Ints, and ordered as those are.
func (v *Vector) SortsAsInts() bool {
	return v.Kind.InInts() && (v.Kind != Timestamp || !slices.ContainsFunc(v.Ints, isDisplaced))
}

// RealBefore is the last real Timestamp before a value that IsDisplaced.
func (v Value) RealBefore() Value {
	year, month, _, _ := v.ZeroDateParts()
	return Value{Kind: Timestamp, Int: monthAfter(year, month) - 1}
}

// monthAfter is the start of the first real day after a date whose month or day is 0.
func monthAfter(year, month int) int64 {
	return time.Date(year, time.Month(max(month, 1)), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

// CompareTimestamps is Compare for the Ints of two Timestamps.
func CompareTimestamps(a, b int64) int {
	switch {
	case isDisplaced(a) == isDisplaced(b):
		return cmp.Compare(a, b)
	case isDisplaced(b):
		return -CompareTimestamps(b, a)
	case b <= Value{Kind: Timestamp, Int: a}.RealBefore().Int:
		return 1
	}
	return -1
}

// narrowZeroDate is Narrow to a calendar Kind for a value that IsZeroDate.
func narrowZeroDate(v Value, to Kind) (Value, bool) {
	year, month, day, clock := v.ZeroDateParts()
	switch to {
	case Date:
		return PartlyZeroDate(year, month, day), clock == 0
	case Timestamp:
		return PartlyZeroTimestamp(year, month, day, clock), true
	}
	return Value{Kind: to, Int: v.Int}, year+month+day == 0
}

// IsZeroDate reports whether v is one of MySQL's dates whose month or day is 0.
func (v Value) IsZeroDate() bool {
	switch {
	case !v.Kind.IsCalendar() || v.IsInfinite():
		return false
	case v.Int < MinTimestamp:
		return v.Int >= ZeroDate || v.IsDisplaced()
	}
	return v.Kind == Date && isPartlyZero(v.Int)
}

func isPartlyZero(micros int64) bool {
	days, clock := SplitDays(micros)
	return clock >= Day-partlyZeroDates && time.UnixMicro((days+1)*Day).UTC().Day() == 1
}

// ZeroDateParts takes apart a value that IsZeroDate.
func (v Value) ZeroDateParts() (year, month, day int, clock int64) {
	if v.IsDisplaced() {
		days, clock := SplitDays(v.Int - firstDisplaced)
		return int(days / 32 / 13), int(days / 32 % 13), int(days % 32), clock
	}
	if v.Int < MinTimestamp {
		return 0, 0, 0, v.Int - ZeroDate
	}
	days, rest := SplitDays(v.Int)
	next := time.UnixMicro((days + 1) * Day).UTC()
	if rest == Day-1 {
		return next.Year(), int(next.Month()), 0, 0
	}
	return next.Year(), 0, int(rest - Day + partlyZeroDates), 0
}

// ZeroDateString is MySQL's text for a value that IsZeroDate.
func (v Value) ZeroDateString() string {
	year, month, day, clock := v.ZeroDateParts()
	s := fmt.Sprintf("%04d-%02d-%02d", year, month, day)
	if v.Kind == Date {
		return s
	}
	return s + " " + clockString(clock)
}
