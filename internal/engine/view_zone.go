package engine

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
)

// PostgreSQL reads a view's literals once, in the zone of CREATE VIEW. We store a
// view as text, so one that has such a literal gets a comment that names the zone.

var zoneComment = regexp.MustCompile(`^/\* time zone ([^*]+) \*/ `)

// literalZone is the zone of a stored view's literals. Earlier releases read them in UTC.
func (d *definition) literalZone() *zone.Zone {
	if named := zoneComment.FindStringSubmatch(d.Statement); named != nil {
		return zone.OfSetting(syntax.Postgres, named[1])
	}
	return zone.UTC
}

// noteLiteralZone returns the zone of a new view's literals, and notes it in d.
func (x *execution) noteLiteralZone(ctx context.Context, d *definition) *zone.Zone {
	if zoneComment.MatchString(d.Statement) {
		return d.literalZone()
	}
	var z *zone.Zone
	if text, set := x.session.chosenZone(); set {
		z = x.session.zoneSetTo(ctx, text)
	} else {
		z = x.session.engine.defaultZone(ctx)
	}
	switch {
	case z.Err() != nil:
		return z
	case strings.Contains(z.Postgres(), "*"):
		return zone.Unknown(z.String(), fmt.Errorf("a view cannot be made in the time zone %q", z))
	}
	d.Statement = "/* time zone " + z.Postgres() + " */ " + d.Statement
	return d.literalZone()
}
