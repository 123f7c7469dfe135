package value

import (
	"fmt"
	"time"
)

// MySQL has dates that the calendar lacks. They are held where they sort.
//
// 0000-00-00 is the day before the first of all. A Date such as 2020-03-00 or
// 2020-00-15 is one of the last microseconds before the month that follows it,
// where no other Date lies. A timestamp has no such room, and cannot hold one.
const (
	// ZeroDate is 0000-00-00, as a Date or a timestamp.
	ZeroDate = MinTimestamp - Day
	// partlyZeroDates is the most that precede a month: 00-00 to 00-31, and 01-00.
	partlyZeroDates = 33
)

// PartlyZeroDate is the Date that has these parts, of which month or day is 0.
func PartlyZeroDate(year, month, day int) Value {
	if year+month+day == 0 {
		return Value{Kind: Date, Int: ZeroDate}
	}
	next := time.Date(year, time.Month(max(month, 1)), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	if month == 0 {
		return Value{Kind: Date, Int: next - partlyZeroDates + int64(day)}
	}
	return Value{Kind: Date, Int: next - 1}
}

// IsZeroDate reports whether v is one of MySQL's dates whose month or day is 0.
func (v Value) IsZeroDate() bool {
	switch {
	case !v.Kind.IsCalendar() || v.IsInfinite():
		return false
	case v.Int < MinTimestamp:
		return v.Int >= ZeroDate
	}
	return v.Kind == Date && isPartlyZero(v.Int)
}

func isPartlyZero(micros int64) bool {
	days, clock := SplitDays(micros)
	return clock >= Day-partlyZeroDates && time.UnixMicro((days+1)*Day).UTC().Day() == 1
}

// ZeroDateParts takes apart a value that IsZeroDate.
func (v Value) ZeroDateParts() (year, month, day int, clock int64) {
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
