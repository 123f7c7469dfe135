package arguments

import (
	"fmt"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// ClockAt returns how times without a zone are written and read in the member named home.
// If there is none, a MySQL application gets the clock of the statement's MySQL member.
func (c *Converter) ClockAt(home string) member.Clock {
	for _, m := range c.Members.All {
		if m.Name == home {
			return m.Clock()
		}
	}
	if c.Dialect != syntax.MySQL {
		return member.Clock{}
	}
	if members := c.MembersOf(syntax.MySQL); members != nil {
		return members[0].Clock()
	}
	return member.Clock{}
}

func (c *Converter) timeArgument(t time.Time) (a argument, err error) {
	if a.value, a.hint, err = value.FromDriver(t); err != nil {
		return a, err
	}
	instant := a.value
	if c.Dialect == syntax.MySQL {
		a.value, a.hint = value.OfTime(value.Timestamp, t.UTC()), value.Type{Kind: value.Timestamp}
		a.encode = func(to value.Type) (value.Value, error) { return c.mysqlTime(t, instant, to) }
		return a, nil
	}
	a.encode = func(to value.Type) (value.Value, error) {
		switch {
		case to.Untyped || to.Kind == value.Text || to.Kind == value.Bytes:
			// A member will read this text, and may take its wall clock or its instant.
			return value.OfText(string(pq.FormatTimestamp(t))), nil
		case to.Kind != value.Date && to.Kind != value.Timestamp || t.IsZero():
			return instant, nil
		}
		v, _, err := value.FromDriver(c.ClockAt(to.Home).Wall(t))
		return v, err
	}
	return a, nil
}

// mysqlTime follows go-sql-driver/mysql, which sends a wall clock as text.
func (c *Converter) mysqlTime(t time.Time, instant value.Value, to value.Type) (value.Value, error) {
	clock := c.ClockAt(to.Home)
	if to.Untyped {
		to = value.TextType // It stands in a member's own SQL.
	}
	switch {
	case clock.Location == nil && to.Kind == value.TimestampTZ:
		return instant, nil
	case clock.Location == nil:
		clock.Location = time.UTC
	case t.IsZero() && to.Kind.IsCalendar():
		return value.Value{Kind: to.Kind, Int: value.ZeroDate}, nil
	case t.IsZero():
		return value.OfText("0000-00-00"), nil
	}
	clock.Cuts = clock.Cuts && to.Kind != value.Text
	wall := clock.Wall(t)
	if wall.Year() < 1 || wall.Year() > 9999 {
		return value.Value{}, fmt.Errorf("year is not in the range [1, 9999]: %d", wall.Year())
	}
	if to.Kind == value.Text {
		return value.OfText(strings.TrimSuffix(wall.Format("2006-01-02 15:04:05.999999999"), " 00:00:00")), nil
	}
	return value.OfTime(value.Timestamp, wall), nil
}
