package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// ErrUnknown is wrapped when no member has a table of the given name.
var ErrUnknown = errors.New("unknown table")

// Found is where a name leads.
type Found struct {
	Place
	// Local is the name for the member's own SQL.
	Local syntax.Name
	// System is set on a table of the member's own catalog.
	System bool
	// Missing is set when the member does not list the table, and Guessed when
	// nothing else points to that member either.
	Missing, Guessed bool
}

// Locate finds the member that a table's name means. That member need not have
// the table: it may be new or temporary, and if not, the member will say so.
func (c *Catalog) Locate(ctx context.Context, via Via, ref outline.TableRef) (Found, error) {
	name := ref.Name
	if m := c.Member(name[0]); m != nil && len(name) > 1 {
		return c.In(ctx, via, m, name[1:])
	}
	if len(name) > 2 {
		return Found{}, fmt.Errorf("%w %s: there is no member %q; the members are %s", ErrUnknown, name, name[0].Text, names(c.All))
	}
	key := strings.ToLower(name.String())
	c.mu.Lock()
	before := c.resolved[asWritten(name)]
	c.mu.Unlock()
	switch {
	case c.Listed[key] != nil:
		return c.In(ctx, via, c.Listed[key], name)
	case before.member != nil && !ref.New:
		// Only the application's own DDL frees a name. A table that another
		// program is replacing must not give way to one elsewhere.
		if f, err := c.In(ctx, via, before.member, name); err != nil || !f.Missing || !before.altered {
			return f, err
		}
	case c.Default.IsSystem(name) || len(c.All) == 1:
		return c.In(ctx, via, c.Default, name)
	}
	m, err := c.search(ctx, via, ref)
	if err != nil {
		return Found{}, err
	}
	f, err := c.In(ctx, via, m, name)
	f.Guessed = f.Missing
	return f, err
}

// Altering notes that the application's DDL is about to change the table at p.
func (c *Catalog) Altering(p Place) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, r := range c.resolved {
		if r.member == p.Member && strings.EqualFold(name.Name, p.Name) {
			c.resolved[name] = resolution{p.Member, true}
		}
	}
}

// search asks every member for a bare name.
func (c *Catalog) search(ctx context.Context, via Via, ref outline.TableRef) (*member.Member, error) {
	var having []*member.Member
	for _, m := range c.All {
		listing, err := c.List(ctx, via, m, time.Now())
		if err != nil {
			return nil, fmt.Errorf("finding table %s, which is not qualified by its member: %w", ref.Name, err)
		}
		if len(matches(m, listing, ref.Name)) > 0 {
			having = append(having, m)
		}
	}
	switch {
	case len(having) == 1:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.resolved[asWritten(ref.Name)] = resolution{member: having[0]}
		return having[0], nil
	case c.Explicit, len(having) == 0 && ref.New:
		return c.Default, nil
	case len(having) == 0:
		return nil, fmt.Errorf("%w %s: it is in none of the members %s", ErrUnknown, ref.Name, names(c.All))
	}
	candidates := make([]string, len(having))
	for i, m := range having {
		candidates[i] = m.Name + "." + ref.Name.String()
	}
	return nil, fmt.Errorf("table %s is ambiguous: write %s", ref.Name, strings.Join(candidates, " or "))
}

// In finds a table, with or without its schema, in a given member.
func (c *Catalog) In(ctx context.Context, via Via, m *member.Member, name syntax.Name) (Found, error) {
	f := Found{Place: Place{m, asWritten(name)}, Local: name, System: m.IsSystem(name)}
	if f.System {
		return f, nil
	}
	var found []schema.TableName
	// Any listing will do if it has the name as it is written. Another spelling needs a
	// recent listing, and a missing name a new one.
	now := time.Now()
	for i, since := range []time.Time{{}, now.Add(-Recheck), now} {
		listing, err := c.List(ctx, via, m, since)
		if err != nil {
			return Found{}, err
		}
		if found = matches(m, listing, name); len(found) == 1 && (i > 0 || found[0].Name == name.Last().Text) {
			f.TableName, f.Local = found[0], spelled(found[0], name)
			return f, nil
		}
	}
	if len(found) > 1 {
		return Found{}, m.Wrap(fmt.Errorf("table %s is ambiguous: it may be %q or %q; quote the one you mean", name, found[0].Name, found[1].Name))
	}
	f.Missing = true
	return f, nil
}

func asWritten(name syntax.Name) (t schema.TableName) {
	t.Name = name.Last().Text
	if len(name) > 1 {
		t.Schema = name[len(name)-2].Text
	}
	return t
}

// matches returns the tables that name may mean. An exact match hides those
// that differ in case.
func matches(m *member.Member, listing []schema.TableName, name syntax.Name) []schema.TableName {
	var exact, folded []schema.TableName
	like := func(id syntax.Ident, s string) bool {
		return id.Text == s || (!id.Quoted || m.FoldsNames()) && strings.EqualFold(id.Text, s)
	}
	for _, t := range listing {
		switch {
		case !like(name.Last(), t.Name), len(name) == 1 && !t.Visible, len(name) > 1 && !like(name[len(name)-2], t.Schema):
		case t.Name == name.Last().Text && (len(name) == 1 || t.Schema == name[len(name)-2].Text):
			exact = append(exact, t)
		default:
			folded = append(folded, t)
		}
	}
	if exact != nil {
		return exact
	}
	return folded
}

// spelled returns name with the member's own spelling where that differs.
func spelled(t schema.TableName, name syntax.Name) syntax.Name {
	out := append(syntax.Name{}, name...)
	for i, own := range []string{t.Name, t.Schema} {
		if at := len(out) - 1 - i; at >= 0 && out[at].Text != own {
			out[at] = syntax.Ident{Text: own, Quoted: true}
		}
	}
	return out
}
