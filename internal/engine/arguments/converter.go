package arguments

import (
	"slices"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/syntax"
)

// Converter applies the rules of the drivers that reach one statement's members.
type Converter struct {
	// Dialect is the application's.
	Dialect syntax.Dialect
	Members *catalog.Members
	// Route gives the statement's tables, as far as they are known.
	Route interface{ Places() []catalog.Place }
}

// postgresDrivers tells which drivers reach the PostgreSQL members that the
// statement uses, or all of them if it uses none.
func (c *Converter) postgresDrivers() (pgx, others bool) {
	for _, m := range c.MembersOf(syntax.Postgres) {
		if postgres.UsesPgx(m) {
			pgx = true
		} else {
			others = true
		}
	}
	return pgx, others
}

// MembersOf lists the members of a dialect that the statement is known to use,
// or else all of that dialect.
func (c *Converter) MembersOf(d syntax.Dialect) (members []*member.Member) {
	for _, p := range c.Route.Places() {
		if p.Member.Syntax == d && !slices.Contains(members, p.Member) {
			members = append(members, p.Member)
		}
	}
	if members != nil {
		return members
	}
	for _, m := range c.Members.All {
		if m.Syntax == d {
			members = append(members, m)
		}
	}
	return members
}

// UsesPgx reports whether pgx reaches the named PostgreSQL member, or else the first one.
func (c *Converter) UsesPgx(name string) bool {
	var first *member.Member
	for _, m := range c.Members.All {
		if m.Syntax == syntax.Postgres && (first == nil || m.Name == name) {
			first = m
		}
	}
	return first != nil && postgres.UsesPgx(first)
}
