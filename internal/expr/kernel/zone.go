package kernel

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var zoneFunctions = map[string]Function{
	"timezone":         {PatternArg: 1, Run: atTimeZone},
	"date_trunc_in":    {PatternArg: 3, Run: truncateInNamedZone},
	ForeignWall:        {NeverFails: true, Run: toForeignWall},
	"foreign_instant":  {Run: toForeignInstant},
	"by_offset_before": byOffset(func(c zone.Change) int64 { return c.Before }),
	"by_offset_after":  byOffset(func(c zone.Change) int64 { return c.After }),
	// MySQL moves a time that has an offset to the session's clock.
	"mysql_datetime": {Run: func(c *Call) (value.Value, error) {
		v, err := value.ParseMoment(c.Str(0))
		if err != nil {
			return value.Value{}, fmt.Errorf("incorrect DATETIME value: %.80q", c.Str(0))
		}
		v, err = c.Env.wallClock(v)
		return value.Value{Kind: value.Timestamp, Int: v.Int}, err
	}},
	"utc_datetime": {Run: func(c *Call) (value.Value, error) {
		v, err := value.ParseMoment(c.Str(0))
		return value.Value{Kind: value.Timestamp, Int: v.Int}, err
	}},
}

// regionName matches the names of zones that we accept. It leaves out POSIX offsets, which
// PostgreSQL reads by rules of its own: there +02 is west of Greenwich.
var regionName = regexp.MustCompile(`^(?i:UTC|GMT|[A-Z]+(/[A-Z][\w+-]+){1,2})$`)

var zones = Memo[string, *zone.Zone]{Make: func(name string) (*zone.Zone, error) {
	if z := zone.Abbreviated(name); z != nil {
		return z, nil
	}
	if !regionName.MatchString(name) {
		return nil, Unsupportedf("the time zone %.80q is not supported: use UTC or a name such as Europe/Paris", name)
	}
	z, err := zone.Named(name)
	if err != nil {
		return nil, Unsupportedf("the time zone %.80q is not known here; on a system without zone files, import time/tzdata", name)
	}
	return z, nil
}}

func atTimeZone(c *Call) (value.Value, error) {
	v, span, z := c.Args[1], c.Args[0].Span, zone.UTC
	if c.Args[0].Kind == value.Text {
		var err error
		if z, err = zones.Get(c.Str(0)); err != nil {
			return value.Value{}, err
		}
	}
	fixed := span.Micros / value.Second * value.Second
	switch {
	case v.IsInfinite():
		return value.Value{Kind: c.Result.Kind, Int: v.Int}, nil
	case span.Months != 0 || span.Days != 0 || max(fixed, -fixed) > 7*value.Day:
		return value.Value{}, Unsupportedf("the time zone %s is not supported", span)
	case v.Kind == value.TimestampTZ:
		return checkTimestamp(value.Timestamp, z.Wall(v.Int)+fixed, true)
	}
	return checkTimestamp(value.TimestampTZ, z.Instant(v.Int)-fixed, true)
}

// offsetUnits are the units of extract that read an instant's offset, in seconds.
var offsetUnits = map[string]func(seconds int64) int64{
	"timezone":        func(seconds int64) int64 { return seconds },
	"timezone_hour":   func(seconds int64) int64 { return seconds / 3600 },
	"timezone_minute": func(seconds int64) int64 { return seconds / 60 % 60 },
}

func extractInZone(c *Call) (value.Value, error) {
	name, v := c.Str(0), c.Args[1]
	if v.Kind != value.TimestampTZ || strings.EqualFold(name, "epoch") {
		return extract(name, v)
	}
	ofOffset := offsetUnits[strings.ToLower(name)]
	if ofOffset == nil && timeUnits[strings.ToLower(name)] == nil {
		return value.Value{}, badUnit(name, v)
	}
	wall, err := c.Env.wallClock(v)
	switch {
	case err != nil || ofOffset != nil && v.IsInfinite():
		return value.Value{}, err
	case ofOffset != nil:
		return value.OfDecimal(ofOffset((wall.Int-v.Int)/value.Second), 0), nil
	}
	return extract(name, wall)
}

func truncateInRunZone(c *Call) (value.Value, error) {
	// This also refuses a bad unit before the zone is asked for.
	inUTC, err := truncateTime(c.Str(0), c.Args[1])
	if err != nil || !isFiniteInstant(inUTC) {
		return inUTC, err
	}
	z, err := c.Env.TimeZone()
	if err != nil {
		return value.Value{}, err
	}
	return truncateIn(z, c.Str(0), c.Args[1])
}

func truncateInNamedZone(c *Call) (value.Value, error) {
	z, err := zones.Get(c.Str(2))
	if err != nil || c.Args[1].IsInfinite() {
		return c.Args[1], err
	}
	return truncateIn(z, c.Str(0), c.Args[1])
}

// truncateIn is date_trunc of an instant in a zone. For units of less than a day, it keeps
// the instant's own offset.
func truncateIn(z *zone.Zone, unit string, v value.Value) (value.Value, error) {
	offset := z.Offset(v.Int)
	wall, err := truncateTime(unit, value.Value{Kind: value.Timestamp, Int: v.Int + offset})
	switch {
	case err != nil:
		return value.Value{}, err
	case timeUnits[strings.ToLower(unit)].ofClock == nil:
		return checkTimestamp(v.Kind, z.Instant(wall.Int), true)
	}
	return checkTimestamp(v.Kind, wall.Int-offset, true)
}

// byOffset makes a function that converts between an instant and the wall clock with one
// of the two offsets around the nearest change. It is NULL out of range.
func byOffset(offset func(zone.Change) int64) Function {
	return Function{NeverFails: true, Run: func(c *Call) (value.Value, error) {
		v, to := c.Args[0], c.Result.Kind
		if !IsOrdinaryDate(v) {
			return value.Value{Kind: to, Int: v.Int}, nil
		}
		z, err := c.Env.TimeZone()
		if err != nil {
			return value.Value{}, err
		}
		shift := offset(z.ChangeNear(v.Int))
		if to == value.TimestampTZ {
			shift = -shift
		}
		if micros := v.Int + shift; micros >= value.MinTimestamp && micros <= value.MaxTimestamp {
			return value.Value{Kind: to, Int: micros}, nil
		}
		return value.Value{}, nil
	}}
}
