package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// catalogKeeper returns a member of the application's dialect for a query on
// catalog tables that the default member lacks, such as pg_type in MySQL.
func (x *execution) catalogKeeper() *member.Member {
	keeps := func(m *member.Member) bool {
		return !slices.ContainsFunc(x.statement.outline.Tables, func(ref outline.TableRef) bool { return !m.IsSystem(ref.Name) })
	}
	c := x.session.catalog()
	if x.statement.outline.Kind != outline.KindQuery || keeps(c.Default) {
		return nil
	}
	for _, m := range c.All {
		if m.Syntax == x.statement.outline.Dialect && keeps(m) && !slices.ContainsFunc(x.statement.outline.Tables, x.namesMember) {
			return m
		}
	}
	return nil
}

func (x *execution) locateWith(ctx context.Context, keeper *member.Member, ref outline.TableRef) (catalog.Found, error) {
	if keeper != nil {
		return x.session.catalog().In(ctx, x.session.via, keeper, ref.Name)
	}
	return x.session.locate(ctx, ref)
}

// followSubject sends a catalog query about one table to the member that has the
// table, since that is where DDL for it will go. A migration tool takes the
// database's and schema's names from the default member, or a member's name for
// a schema's, so arguments that hold those become the member's own.
func (x *execution) followSubject(ctx context.Context, r *route) (*route, error) {
	if len(x.statement.outline.Tables) == 0 || slices.ContainsFunc(x.statement.outline.Tables, x.namesMember) {
		return r, nil
	}
	filters := x.statement.outline.Filters()
	table, schema := x.sought(filters, outline.TableSubject), x.sought(filters, outline.SchemaSubject)
	if table == "" {
		return r, nil
	}
	// GORM's MySQL migrator gives member.table as the name of a constraint's table.
	if owner, rest, dotted := strings.Cut(table, "."); dotted && x.session.catalog().Member(syntax.Ident{Text: owner}) != nil {
		schema, table = owner, rest
	}
	f, from, err := x.findSubject(ctx, schema, table)
	if err != nil || f.Member == nil || f.Member.Syntax != x.statement.outline.Dialect {
		return r, err
	}
	to, err := f.Member.Home(ctx, x.session.via(f.Member))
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
			x.args[filter.Param] = table
		case filter.Subject == outline.SchemaSubject:
			x.args[filter.Param] = to.Schema
		case filter.Subject == outline.DatabaseSubject && x.args[filter.Param] == from.Database:
			x.args[filter.Param] = to.Database
		}
	}
	followed := &route{members: []*member.Member{f.Member}}
	return followed, x.aim(followed, nil)
}

func (x *execution) namesMember(ref outline.TableRef) bool {
	return len(ref.Name) > 1 && x.session.catalog().Member(ref.Name[0]) != nil
}

// sought returns the one name that the filters give for a subject, or "".
func (x *execution) sought(filters []outline.Filter, subject outline.Subject) (name string) {
	for _, f := range filters {
		if f.Subject != subject {
			continue
		}
		if f.Param >= 0 {
			f.Text, _ = x.args[f.Param].(string)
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
func (x *execution) findSubject(ctx context.Context, schema, table string) (f catalog.Found, from member.Home, err error) {
	c := x.session.catalog()
	qualified := syntax.Name{{Text: schema, Quoted: true}, {Text: table, Quoted: true}}
	named := c.Member(qualified[0]) != nil
	if !named && len(c.All) == 1 {
		return f, from, nil
	}
	if c.Default.Syntax == x.statement.outline.Dialect {
		if from, err = c.Default.Home(ctx, x.session.via(c.Default)); err != nil {
			return f, from, err
		}
	}
	name := qualified
	// In MySQL a member often has its database's name, which tools give for any bare table.
	if schema == "" || schema == from.Schema {
		name, named = qualified[1:], false
	}
	f, err = c.Locate(ctx, x.session.via, outline.TableRef{Name: name})
	if err != nil || !named && f.Member == c.Default {
		// The default member answers for a table that is nowhere, or in several places.
		return catalog.Found{}, from, ctx.Err()
	}
	return f, from, nil
}
