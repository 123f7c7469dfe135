package engine

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// zonedSQL finds the functions and types of either dialect that read the session's zone.
var zonedSQL = regexp.MustCompile(`(?i)\b(now|today|tomorrow|yesterday|age|current_(date|time\w*|setting)|local(time|timestamp)|cur(date|time)|sysdate|` +
	`timeofday|\w+_timestamp|from_unixtime|\w*(timestamptz|timetz|tstz)\w*|\w+_tz|time.?zone\w*|date_trunc)\b`)

// probe is prober, but refuses what a member would compute in another zone than
// the statement's.
func (q *query) probe(ctx context.Context) func(member.Probe) (schema.Column, error) {
	describe := q.execution.session.prober(ctx, q.env)
	return func(p member.Probe) (schema.Column, error) {
		c, err := describe(p)
		if err == nil && mayReadZone(p.Computed, c.Type) {
			err = q.checkZoneOf(ctx, p.Member)
		}
		return c, err
	}
}

func mayReadZone(c *schema.Computed, result value.Type) bool {
	zoned := func(t value.Type) bool { return t.Kind == value.TimestampTZ || zonedSQL.MatchString(t.Name) }
	return zoned(result) || zonedSQL.MatchString(strings.Join(c.Parts, " ")) ||
		slices.ContainsFunc(c.Holes, func(hole *expr.Expr) bool { return zoned(hole.Type) })
}

// checkZoneOf fails unless the session's connections to m are in the statement's zone.
func (q *query) checkZoneOf(ctx context.Context, m *member.Member) error {
	_, set := q.execution.session.chosenZone()
	addressed := slices.ContainsFunc(q.execution.session.log, func(c *logged) bool { return c.addressed && c.source == m })
	if !m.HasZone() || m.Syntax == q.execution.session.engine.dialect && (set && !addressed || !set && m == q.execution.session.engine.zones.source) {
		return nil
	}
	ours, theirs := q.zone.TimeZone(), q.execution.session.zoneOn(ctx, m, q.execution.session.via(m))
	// Two zones that we cannot read may still have one name.
	if ours.Same(theirs) || ours.String() == theirs.String() && ours.String() != "" {
		return nil
	}
	if err := ours.Err(); err != nil {
		return err
	}
	return m.Wrap(fmt.Errorf("it would compute this in its time zone %q, not in the statement's %q: "+
		"put all sessions in one zone, with mediator.timezone or SET", theirs, ours))
}
