package route

import (
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// systemMember returns a member of the application's dialect for a query on system
// tables that the default member lacks, as MySQL lacks pg_type. It is nil otherwise.
func (rt *Router) systemMember(o *outline.Outline) *member.Member {
	hasAll := func(m *member.Member) bool {
		return !slices.ContainsFunc(o.Tables, func(ref outline.TableRef) bool { return !m.IsSystem(ref.Name) })
	}
	c := rt.Catalog.Shared()
	if o.Kind != outline.KindQuery || hasAll(c.Default) {
		return nil
	}
	for _, m := range c.All {
		if m.Syntax == o.Dialect && hasAll(m) && !slices.ContainsFunc(o.Tables, rt.namesMember) {
			return m
		}
	}
	return nil
}

func (rt *Router) namesMember(ref outline.TableRef) bool {
	return len(ref.Name) > 1 && rt.Catalog.Shared().Member(ref.Name[0]) != nil
}

// FollowSubject takes the route r of a query on system tables. If the query asks about
// one table, its subject, it is sent to the member that has the table, since that is
// where DDL for the table will go.
//
// A migration tool takes the names of the database and the schema from the default
// member, or takes a member's name for a schema's. The args that hold such names are
// overwritten with the member's own.
func (rt *Router) FollowSubject(ctx context.Context, o *outline.Outline, args []any, r *Route) (*Route, error) {
	if len(o.Tables) == 0 || slices.ContainsFunc(o.Tables, rt.namesMember) {
		return r, nil
	}
	filters := o.Filters()
	table, schema := filteredName(filters, args, outline.TableSubject), filteredName(filters, args, outline.SchemaSubject)
	if table == "" {
		return r, nil
	}
	// GORM's MySQL migrator gives member.table as the name of a constraint's table.
	if owner, rest, dotted := strings.Cut(table, "."); dotted && rt.Catalog.Shared().Member(syntax.Ident{Text: owner}) != nil {
		schema, table = owner, rest
	}
	f, from, err := rt.findSubject(ctx, o.Dialect, schema, table)
	if err != nil || f.Member == nil || f.Member.Syntax != o.Dialect {
		return r, err
	}
	to, err := f.Member.Home(ctx, rt.Queriers.Via(f.Member))
	if err != nil {
		return nil, err
	}
	if !f.Missing {
		to.Schema = f.Schema
	}
	for _, filter := range filters {
		switch {
		case filter.Param < 0:
		case filter.Subject == outline.TableSubject:
			args[filter.Param] = table
		case filter.Subject == outline.SchemaSubject:
			args[filter.Param] = to.Schema
		case filter.Subject == outline.DatabaseSubject && args[filter.Param] == from.Database:
			args[filter.Param] = to.Database
		}
	}
	return rt.To(f.Member, o)
}

// filteredName returns the one name that the filters give for a subject, or "".
func filteredName(filters []outline.Filter, args []any, subject outline.Subject) (name string) {
	for _, f := range filters {
		if f.Subject != subject {
			continue
		}
		if f.Param >= 0 {
			f.Text, _ = args[f.Param].(string)
		}
		if f.Text == "" || name != "" && f.Text != name {
			return ""
		}
		name = f.Text
	}
	return name
}

// findSubject locates the table, and gives the default member's Home. The table
// has no member if the default one can answer the query as it stands.
func (rt *Router) findSubject(ctx context.Context, d syntax.Dialect, schema, table string) (f catalog.Found, from member.Home, err error) {
	c := rt.Catalog.Current()
	qualified := syntax.Name{{Text: schema, Quoted: true}, {Text: table, Quoted: true}}
	named := c.Member(qualified[0]) != nil
	if !named && len(c.All) == 1 {
		return f, from, nil
	}
	if c.Default.Syntax == d {
		if from, err = c.Default.Home(ctx, rt.Queriers.Via(c.Default)); err != nil {
			return f, from, err
		}
	}
	name := qualified
	// In MySQL a member often has its database's name, which tools give for any bare table.
	if schema == "" || schema == from.Schema {
		name, named = qualified[1:], false
	}
	f, err = c.Locate(ctx, rt.Queriers.Via, outline.TableRef{Name: name})
	if err != nil || !named && f.Member == c.Default {
		// The default member answers for a table that is nowhere, or in several places.
		return catalog.Found{}, from, ctx.Err()
	}
	return f, from, nil
}
