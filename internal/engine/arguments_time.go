package engine

import (
	"fmt"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// clockAt is that of the member whose column a time meets. MySQL's applications
// have a clock for other times too: that of the statement's MySQL member.
func (x *execution) clockAt(home string) member.Clock {
	for _, m := range x.session.engine.catalog.All {
		if m.Name == home {
			return m.Clock()
		}
	}
	if x.statement.outline.Dialect != syntax.MySQL {
		return member.Clock{}
	}
	if members := x.membersOf(syntax.MySQL); members != nil {
		return members[0].Clock()
	}
	return member.Clock{}
}

func (x *execution) timeArgument(t time.Time) (a argument, err error) {
	if a.value, a.hint, err = value.FromDriver(t); err != nil {
		return a, err
	}
	instant := a.value
	if x.statement.outline.Dialect == syntax.MySQL {
		a.value, a.hint = value.OfTime(value.Timestamp, t.UTC()), value.Type{Kind: value.Timestamp}
		a.encode = func(to value.Type) (value.Value, error) { return x.mysqlTime(t, instant, to) }
		return a, nil
	}
	a.encode = func(to value.Type) (value.Value, error) {
		switch {
		case to.Untyped || to.Kind == value.Text || to.Kind == value.Bytes:
			// An open one is a member's to read, which may take its wall clock or its instant.
			return value.OfText(string(pq.FormatTimestamp(t))), nil
		case to.Kind != value.Date && to.Kind != value.Timestamp || t.IsZero():
			return instant, nil
		}
		v, _, err := value.FromDriver(x.clockAt(to.Home).Wall(t))
		return v, err
	}
	return a, nil
}

// mysqlTime follows go-sql-driver/mysql, which sends a wall clock as text.
func (x *execution) mysqlTime(t time.Time, instant value.Value, to value.Type) (value.Value, error) {
	clock := x.clockAt(to.Home)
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
