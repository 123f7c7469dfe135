package zones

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

func mayReadZone(c *schema.Computed, result value.Type) bool {
	zoned := func(t value.Type) bool { return t.Kind == value.TimestampTZ || zonedSQL.MatchString(t.Name) }
	return zoned(result) || zonedSQL.MatchString(strings.Join(c.Parts, " ")) ||
		slices.ContainsFunc(c.Holes, func(hole *expr.Expr) bool { return zoned(hole.Type) })
}

// CheckComputed fails if a member would compute the expression of a probe in another zone
// than z, which is the statement's. The result is the type of that expression.
func (s *Session) CheckComputed(ctx context.Context, z *Lazy, p member.Probe, result value.Type) error {
	m, d, log := p.Member, s.Pools.dialect, s.Settings.Log()
	if !mayReadZone(p.Computed, result) || !m.HasZone() {
		return nil
	}
	_, set := log.Zone(d)
	if m.Syntax == d && (set && !log.Addresses(m) || !set && m == s.Pools.source) {
		return nil
	}
	ours, theirs := z.TimeZone(), s.zoneOn(ctx, m, s.Settings.Via(m))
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
