package kernel

import (
	"errors"
	"time"

	"github.com/mediator/mediator/internal/datetext"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var typedTimeFunctions = map[string]Function{
	// relative_date reads text such as 'tomorrow 9:00', as of the instant after it.
	"relative_date": {Run: func(c *Call) (value.Value, error) {
		m, err := datetext.ReadDate(c.Str(0))
		if err != nil {
			return value.Value{}, err
		}
		return c.Env.momentAsOf(m, c.Args[1], c.Result)
	}},
	"interval_fields": {Run: intervalFields},
}

// IsTemporal reports whether k is a date, a time, a timestamp or an interval.
func IsTemporal(k value.Kind) bool { return k.IsCalendar() || k == value.Time || k == value.Interval }

// ParseTyped is ParseInput, but also reads dates, times and intervals as people type them
// for PostgreSQL. Without an env, text such as 'today' fails with ErrNoZone.
func (env *Env) ParseTyped(t value.Type, s string) (value.Value, error) {
	v, strictErr := env.ParseInput(t, s)
	if strictErr == nil || !IsTemporal(t.Kind) || errors.Is(strictErr, ErrNoZone) {
		return v, strictErr
	}
	if t.Kind == value.Interval {
		if v, err := datetext.ReadInterval(s); err == nil {
			return v, nil
		}
		return value.Value{}, strictErr
	}
	read := datetext.ReadDate
	if t.Kind == value.Time {
		read = datetext.ReadTime
	}
	switch m, err := read(s); {
	case errors.Is(err, datetext.ErrOrder), errors.Is(err, datetext.ErrZone):
		return value.Value{}, Unsupportedf("the %s %.80q is not supported: %v", t, s, err)
	case err != nil:
		return value.Value{}, strictErr
	case !m.ReadsClock():
		return env.momentAsOf(m, value.Value{}, t)
	case env == nil:
		return value.Value{}, ErrNoZone
	default:
		now, err := env.now()
		if err != nil {
			return value.Value{}, err
		}
		return env.momentAsOf(m, now, t)
	}
}

func (env *Env) now() (value.Value, error) {
	if env == nil || env.Now.IsZero() {
		return value.Value{}, errors.New("the current time cannot be used here")
	}
	return value.OfTime(value.TimestampTZ, env.Now.Truncate(time.Microsecond)), nil
}

// momentAsOf gives m the type t. It looks at now only if m reads the clock.
func (env *Env) momentAsOf(m datetext.Moment, now value.Value, t value.Type) (value.Value, error) {
	if m.Now {
		return env.Cast(now, value.TimestampTZType, t)
	}
	if m.FromToday {
		today, err := env.Cast(now, value.TimestampTZType, value.DateType)
		if err != nil {
			return value.Value{}, err
		}
		m.Day += today.Int
	}
	switch wall := m.Day + m.Clock; t.Kind {
	case value.Time:
		return value.Value{Kind: value.Time, Int: m.Clock}, nil
	case value.Date:
		return checkTimestamp(value.Date, m.Day, true)
	case value.Timestamp:
		return checkTimestamp(value.Timestamp, wall, true)
	default:
		return env.instantIn(m.Zone, wall)
	}
}

// instantIn is when the clock of z shows wall. A nil z is the run's zone.
func (env *Env) instantIn(z *zone.Zone, wall int64) (value.Value, error) {
	if z == nil {
		return env.instant(value.Value{Kind: value.Timestamp, Int: wall})
	}
	return checkTimestamp(value.TimestampTZ, z.Instant(wall), true)
}

// intervalFields drops from an interval what is finer than a unit. Seconds are rounded
// instead, to the decimals of the third argument.
func intervalFields(c *Call) (value.Value, error) {
	if c.Str(1) != "second" {
		return truncateSpan(c.Str(1), c.Args[0])
	}
	s := c.Args[0].Span
	micros := Rescale(value.OfDecimal(s.Micros, 0), int32(min(c.Args[2].Int, 6))-6, HalfAway)
	return checkSpan(int64(s.Months), int64(s.Days), micros.Int, micros.Big == nil)
}
