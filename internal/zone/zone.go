// Package zone reads time zones as servers name them, and converts between
// instants and wall clocks as servers do.
//
// An instant is a point in time, and its wall clock is what a clock in some zone shows
// then. Both are microseconds from 1970. An offset is how far the clock is ahead of UTC,
// and a Change is a step from one offset to another, which skips or repeats some
// wall-clock times. SYSTEM is MySQL's name for the zone of the server's machine.
package zone

import (
	"fmt"
	"time"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Zone is a time zone, or the reason why we do not have one. It is immutable. On one that
// has an error, only Err, String and Inherited may be called.
type Zone struct {
	name     string
	location *time.Location
	err      error
	// fixed is set if the offset never changes, and periodic if it follows one
	// rule in all years.
	fixed, periodic bool
	inherited       bool
	// postgres and mysql are the values of those servers' settings.
	postgres, mysql string
	// dialect decides the meaning of a wall-clock time that a change skips or repeats.
	dialect syntax.Dialect
}

// UTC is the zone where nothing names another.
var UTC = &Zone{name: "UTC", location: time.UTC, fixed: true, postgres: "UTC", mysql: "+00:00", dialect: syntax.Postgres}

// Unknown returns a Zone with an error, which fails whatever depends on it.
func Unknown(name string, err error) *Zone { return &Zone{name: name, err: err} }

// Err says why nothing can be computed in z, or is nil.
func (z *Zone) Err() error { return z.err }

func (z *Zone) String() string { return z.name }

// Location is z for package time.
func (z *Zone) Location() *time.Location { return z.location }

// Postgres is the value of PostgreSQL's TimeZone that means z.
func (z *Zone) Postgres() string { return z.postgres }

// MySQL is the value of MySQL's time_zone that means z. A server knows a name
// only if its zone tables are loaded.
func (z *Zone) MySQL() string { return z.mysql }

// For returns z with dialect d's reading of the times that a change skips or repeats.
func (z *Zone) For(d syntax.Dialect) *Zone {
	out := *z
	out.dialect = d
	return &out
}

// AsInherited returns z marked as a member's own zone, which the application did not
// choose.
func (z *Zone) AsInherited() *Zone {
	out := *z
	out.inherited = true
	return &out
}

// Inherited reports whether z is a member's own zone, which the application did not
// choose.
func (z *Zone) Inherited() bool { return z.inherited }

// Same reports whether both zones are known to show the same clock at all times.
func (z *Zone) Same(other *Zone) bool {
	switch {
	case z.err != nil || other.err != nil:
		return false
	case z.fixed || other.fixed:
		return z.fixed == other.fixed && z.Offset(0) == other.Offset(0)
	}
	return z.name == other.name
}

// At gives the abbreviation at an instant, and how far the clock is ahead of UTC.
func (z *Zone) At(instant int64) (abbreviation string, offset int64) {
	if z.periodic && instant < 0 {
		// Go misapplies a rule before 1970. The calendar repeats every 400 years.
		const cycle = 146097 * value.Day
		instant = instant%cycle + cycle
	}
	abbreviation, seconds := time.UnixMicro(instant).In(z.location).Zone()
	return abbreviation, int64(seconds) * value.Second
}

// Offset is how far the clock is ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	_, offset := z.At(instant)
	return offset
}

// Wall is what the clock shows at an instant.
func (z *Zone) Wall(instant int64) int64 { return instant + z.Offset(instant) }

// Instant returns when the clock shows wall. If that time comes twice, PostgreSQL takes
// the second and MySQL the first. If it is skipped, PostgreSQL reads it with the offset
// from before the change, and MySQL takes the moment of the change.
func (z *Zone) Instant(wall int64) int64 {
	c := z.ChangeNear(wall)
	early, late := wall-c.Before, wall-c.After
	switch {
	case z.dialect != syntax.MySQL && late >= c.At:
		return late
	case z.dialect != syntax.MySQL || early < c.At:
		return early
	}
	return max(late, c.At)
}

// IsAmbiguous reports whether we cannot know which instant wall means. In the zone SYSTEM,
// MySQL's reading of a time that comes twice depends on the season in which the server
// started.
func (z *Zone) IsAmbiguous(wall int64) bool {
	if z.mysql != system {
		return false
	}
	c := z.ChangeNear(wall)
	return wall-c.Before < c.At && wall-c.After >= c.At
}

// Turn is the first wall-clock time that Instant reads with the offset after c.
func (z *Zone) Turn(c Change) int64 {
	if z.dialect == syntax.MySQL {
		return c.At + max(c.Before, c.After)
	}
	return c.At + c.After
}

// Change is a step from one offset to another at an instant. Before and After are equal
// where there is no such step.
type Change struct{ At, Before, After int64 }

// ChangeNear finds the change within a day of t. Like the servers, it counts on
// there being at most one.
func (z *Zone) ChangeNear(t int64) Change {
	low, high := t-value.Day, t+value.Day
	c := Change{At: t, Before: z.Offset(low), After: z.Offset(high)}
	if c.Before == c.After {
		return c
	}
	for high-low > 1 {
		if middle := low + (high-low)/2; z.Offset(middle) == c.Before {
			low = middle
		} else {
			high = middle
		}
	}
	c.At = high
	return c
}

// OffsetText writes an offset as PostgreSQL does: +05:30, or -05 if short.
func OffsetText(offset int64, short bool) string {
	sign, seconds := '+', offset/value.Second
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	switch hours := fmt.Sprintf("%c%02d", sign, seconds/3600); {
	case seconds%60 != 0:
		return fmt.Sprintf("%s:%02d:%02d", hours, seconds/60%60, seconds%60)
	case seconds%3600 != 0 || !short:
		return fmt.Sprintf("%s:%02d", hours, seconds/60%60)
	default:
		return hours
	}
}
