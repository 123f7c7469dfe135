package kernel

import (
	"errors"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// The time zone belongs to a run, as the clock does. Nothing that depends on it
// is folded, so one plan serves every zone.

// ZoneSource gives a statement's zone. It is asked only when the zone matters,
// since it may have to ask a member.
type ZoneSource interface{ TimeZone() *zone.Zone }

// InZone is a ZoneSource that has its answer at hand.
type InZone struct{ Zone *zone.Zone }

// TimeZone implements ZoneSource.
func (s InZone) TimeZone() *zone.Zone { return s.Zone }

// ErrNoZone says that a value needs the time zone, which is not known while planning.
var ErrNoZone = errors.New("the time zone cannot be used here")

// TimeZone is the run's zone, or the reason why nothing can be computed in it.
func (env *Env) TimeZone() (*zone.Zone, error) {
	switch {
	case env == nil:
		return nil, ErrNoZone
	case env.Zone == nil:
		return zone.UTC, nil
	}
	z := env.Zone.TimeZone()
	return z, z.Err()
}

// IsOrdinaryDate reports whether a date or timestamp is neither infinite nor a zero date.
// Those two are the same in every zone.
func IsOrdinaryDate(v value.Value) bool { return !v.IsInfinite() && !v.IsZeroDate() }

func isFiniteInstant(v value.Value) bool { return v.Kind == value.TimestampTZ && IsOrdinaryDate(v) }

// wallClock is what the zone's clock shows at an instant. Other values stay as they are.
func (env *Env) wallClock(v value.Value) (value.Value, error) {
	if !isFiniteInstant(v) {
		return v, nil
	}
	z, err := env.TimeZone()
	if err != nil {
		return value.Value{}, err
	}
	return value.Value{Kind: value.Timestamp, Int: z.Wall(v.Int)}, nil
}

// instant is when the zone's clock shows a date or a timestamp.
func (env *Env) instant(wall value.Value) (value.Value, error) {
	if !IsOrdinaryDate(wall) {
		return value.Value{Kind: value.TimestampTZ, Int: wall.Int}, nil
	}
	z, err := env.TimeZone()
	if err != nil {
		return value.Value{}, err
	}
	if z.IsAmbiguous(wall.Int) {
		return value.Value{}, fmt.Errorf("%s comes twice in the time zone SYSTEM, and the server may take either: set mediator.timezone", wall)
	}
	return checkTimestamp(value.TimestampTZ, z.Instant(wall.Int), true)
}

// WithZoneOffset gives an instant the offset with which the run's zone writes it as text.
// Other values stay as they are.
func (env *Env) WithZoneOffset(v value.Value) (value.Value, error) {
	wall, err := env.wallClock(v)
	if isFiniteInstant(v) {
		v.Scale = int32((wall.Int - v.Int) / value.Second)
	}
	return v, err
}

// withZoneOffsets makes fn see each instant among its arguments with the offset of the
// run's zone.
func withZoneOffsets(fn Function) Function {
	run := fn.Run
	fn.Run = func(c *Call) (_ value.Value, err error) {
		for i := range c.Args {
			if c.Args[i].Kind != value.TimestampTZ {
				continue
			}
			if c.Args[i], err = c.Env.WithZoneOffset(c.Args[i]); err != nil {
				return value.Value{}, err
			}
		}
		return run(c)
	}
	return fn
}

// jsonTimestamp writes a timestamp, or an instant from WithZoneOffset, as JSON has it.
func jsonTimestamp(v value.Value) string {
	if !IsOrdinaryDate(v) {
		return v.String()
	}
	offset, suffix := int64(0), ""
	if v.Kind == value.TimestampTZ {
		offset = int64(v.Scale) * value.Second
		suffix = zone.OffsetText(offset, false)
	}
	return strings.Replace(withOffset(v.Int+offset, suffix), " ", "T", 1)
}

// instantText writes a finite instant from WithZoneOffset.
func instantText(v value.Value) string {
	offset := int64(v.Scale) * value.Second
	return withOffset(v.Int+offset, zone.OffsetText(offset, true))
}

func withOffset(wall int64, offset string) string {
	text, bc := strings.CutSuffix(value.Value{Kind: value.Timestamp, Int: wall}.String(), " BC")
	if bc {
		return text + offset + " BC"
	}
	return text + offset
}

// ForForeignInstants returns env with the zone in which text is compared with a foreign
// instant: UTC, unless the application has chosen a zone. See ForeignWall.
func (env *Env) ForForeignInstants() *Env {
	if env != nil && env.Zone != nil && env.Zone.TimeZone().Inherited() {
		return &Env{Args: env.Args, Now: env.Now, Encode: env.Encode, Memory: env.Memory, Zone: InZone{zone.UTC}}
	}
	return env
}

func toForeignWall(c *Call) (value.Value, error) {
	v, err := c.Env.ForForeignInstants().wallClock(c.Args[0])
	v.Kind = value.Timestamp
	return v, err
}

func toForeignInstant(c *Call) (value.Value, error) {
	return c.Env.ForForeignInstants().ParseInput(value.TimestampTZType, c.Str(0))
}

// An application in the mysql dialect gets the instants of other kinds of member
// as they are, and its ORM writes them back as text in UTC. So text that meets
// such a column is in UTC, unless the application has chosen a zone.

// ForeignWall names the kernel that gives the wall clock of a foreign instant, which is
// one from a member that is not MySQL. An application in the mysql dialect gets such
// instants as they are, and its ORM writes them back as text in UTC. So text beside such a
// column is in UTC, unless the application has chosen a zone.
const ForeignWall = "foreign_wall"
