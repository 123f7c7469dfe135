package registry

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/options"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
	"github.com/mediator/mediator/internal/zone"
)

// Definition is a join index or a mediator view. It is immutable once it is recorded.
type Definition struct {
	// Definition is the form in which it is stored.
	store.Definition
	Outline *outline.Outline
	Tree    syntax.Statement
	// Options holds the WITH clause of an index.
	Options config.Options
}

// NewDefinition makes the Definition of a CREATE JOIN INDEX or a CREATE VIEW.
func NewDefinition(o *outline.Outline, tree syntax.Statement) (d *Definition, err error) {
	d = &Definition{Definition: store.Definition{Dialect: o.Dialect.String(), Statement: o.Text}, Outline: o, Tree: tree}
	switch tree := tree.(type) {
	case *syntax.CreateView:
		d.Kind, d.Name = store.View, tree.Name.Last().Text
	case *syntax.CreateIndex:
		d.Kind, d.Name = store.Index, tree.Name.Text
		if at := slices.IndexFunc(tree.With, func(o syntax.Option) bool { return o.Key != "freshness" }); at >= 0 {
			return nil, fmt.Errorf("unknown key %q in WITH: a join index takes freshness", tree.With[at].Key)
		}
		d.Options, err = options.FromList(tree.With)
	default:
		err = fmt.Errorf("%q defines neither an index nor a view", o.Text)
	}
	return d, err
}

func readDefinition(s store.Definition) (d *Definition, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the stored %s %s: %w", s.Kind, s.Name, err)
		}
	}()
	dialect, err := options.ParseDialect(s.Dialect)
	if err != nil {
		return nil, err
	}
	o, err := outline.Scan(s.Statement, dialect)
	if err != nil {
		return nil, err
	}
	tree, err := parse.Statement(o)
	if err != nil {
		return nil, err
	}
	if d, err = NewDefinition(o, tree); err == nil {
		d.Definition = s
	}
	return d, err
}

// sameAs is also true of two nils.
func (d *Definition) sameAs(other *Definition) bool {
	return d == other || d != nil && other != nil && d.Definition == other.Definition
}

// PostgreSQL reads a view's literals once, in the zone of CREATE VIEW. We store a
// view as text, so one that has such a literal gets a comment that names the zone.
var zoneComment = regexp.MustCompile(`^/\* time zone ([^*]+) \*/ `)

// LiteralZone returns the zone of a view's literals. It is UTC if the view names none,
// since earlier releases read them so.
func (d *Definition) LiteralZone() *zone.Zone {
	if named := zoneComment.FindStringSubmatch(d.Statement); named != nil {
		return zone.OfSetting(syntax.Postgres, named[1])
	}
	return zone.UTC
}

// FixLiteralZone is LiteralZone for a view that is not yet recorded. Unless the view
// names a zone already, it is given the current one.
func (d *Definition) FixLiteralZone(current func() *zone.Zone) *zone.Zone {
	if zoneComment.MatchString(d.Statement) {
		return d.LiteralZone()
	}
	z := current()
	switch {
	case z.Err() != nil:
		return z
	case strings.Contains(z.Postgres(), "*"):
		return zone.Unknown(z.String(), fmt.Errorf("a view cannot be made in the time zone %q", z))
	}
	d.Statement = "/* time zone " + z.Postgres() + " */ " + d.Statement
	return d.LiteralZone()
}
