package route

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Route says where a statement's tables are. It is immutable.
type Route struct {
	// Members lists the members whose tables the statement names. Member is the one that
	// has them all, or nil.
	Members []*member.Member
	Member  *member.Member
	// UserTables is set unless it names only system tables and the mediator's own.
	UserTables bool
	// Targets lists the tables that it changes.
	Targets []schema.TableName
	// SQL is its text for Member, and Args gives the index of each argument that this
	// takes. SQL is empty if that member would not understand the statement.
	SQL  string
	Args []int
	// Places lists the members' tables that it names, also through mediator views.
	Places []catalog.Place
	// Wildcard is set if it, or one of those views, reads columns without naming them.
	Wildcard bool

	// version is that of the shared catalog when the route was made.
	version int64
	// expires is set on a route that rests on which tables members had at the time.
	expires time.Time
}

// Passes reports whether the statement goes to its member as it is. Its options may
// ask for a plan even though it could.
func (r *Route) Passes(o *outline.Outline, options config.Options) bool {
	plan := options.Plan
	forced := plan == config.PlanLive || plan == config.PlanIndex || plan == config.PlanEngine || options.Perspective == config.Projection
	return r.SQL != "" && (o.Kind != outline.KindQuery || !r.UserTables || !forced)
}

func (r *Route) addMember(m *member.Member) {
	if !slices.Contains(r.Members, m) {
		r.Members = append(r.Members, m)
	}
}

func (r *Route) addPlace(p catalog.Place) {
	if !slices.Contains(r.Places, p) {
		r.Places = append(r.Places, p)
	}
}

// Cache keeps the route of one statement for all sessions. The zero Cache is empty.
type Cache struct{ route atomic.Pointer[Route] }

// Places returns the tables of the route that was last kept, or nil.
func (c *Cache) Places() []catalog.Place {
	if r := c.route.Load(); r != nil {
		return r.Places
	}
	return nil
}
