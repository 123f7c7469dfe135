package expr

import (
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// An application in the mysql dialect gets the instants of other kinds of member
// as they are, and its ORM writes them back as text in UTC. So text that meets
// such a column is in UTC, unless the application has chosen a zone.

const foreignWall = "foreign_wall"

// isForeignInstant knows a choice among MySQL's timestamps, which has no name, by its zero dates.
func isForeignInstant(t value.Type) bool {
	return t.Kind == value.TimestampTZ && t.Home != "" && t.Name != "timestamp" && !t.Quirks.Has(value.ZeroDates)
}

// forForeign is env with the zone of text that meets a foreign instant.
func (env *Env) forForeign() *Env {
	if env != nil && env.Zone != nil && env.Zone.TimeZone().Inherited() {
		return &Env{Args: env.Args, Now: env.Now, Encode: env.Encode, Memory: env.Memory, Zone: InZone{zone.UTC}}
	}
	return env
}

func toForeignWall(c *call) (value.Value, error) {
	v, err := c.env.forForeign().wall(c.args[0])
	v.Kind = value.Timestamp
	return v, err
}

func toForeignInstant(c *call) (value.Value, error) {
	return c.env.forForeign().parseInput(instantType, c.str(0))
}
