package catalog

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// Holdings lists the tables in a member's snapshots, and says whether one of
// those took all of its tables.
type Holdings func(*member.Member) (tables []schema.TableName, whole bool)

// LocateCopy finds a name among snapshots, and asks no member. The place has no
// member if the snapshots cannot tell, and found is set if one of them holds the table.
func (c *Catalog) LocateCopy(name syntax.Name, holdings Holdings) (p Place, found bool) {
	held := func(m *member.Member) []schema.TableName {
		tables, _ := holdings(m)
		return matches(m, tables, name)
	}
	key := strings.ToLower(name.String())
	c.mu.Lock()
	p.Member = c.resolved[asWritten(name)].member
	c.mu.Unlock()
	switch m := c.Member(name[0]); {
	case m != nil && len(name) > 1:
		p.Member, name = m, name[1:]
	case c.Listed[key] != nil:
		p.Member = c.Listed[key]
	case len(c.All) == 1:
		p.Member = c.Default
	case p.Member == nil:
		having := slices.DeleteFunc(slices.Clone(c.All), func(m *member.Member) bool { return held(m) == nil })
		// A default member that was chosen wins if it has the table too.
		if _, whole := holdings(c.Default); c.Explicit && slices.Contains(having, c.Default) {
			p.Member = c.Default
		} else if len(having) == 1 && (whole || !c.Explicit) {
			p.Member = having[0]
		}
	}
	p.TableName = asWritten(name)
	if p.Member == nil || len(held(p.Member)) != 1 {
		return p, false
	}
	p.TableName = held(p.Member)[0]
	return p, true
}
