package bind

import (
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// lock applies q's locking clause to the tables of its FROM.
func (b *binder) lock(q *syntax.Query, sc *scope, grouped bool) error {
	switch {
	case q.Locking == "":
		return nil
	case b.req.Bands != nil:
		return fmt.Errorf("%s cannot lock the rows of a snapshot", q.Locking)
	case grouped && b.typed.Dialect == syntax.Postgres:
		return fmt.Errorf("%s is not allowed with aggregates, GROUP BY or DISTINCT", q.Locking)
	}
	sources := sc.sources
	if q.LockOf != nil {
		sources = nil
	}
	for _, name := range q.LockOf {
		found := sc.qualified(syntax.Name{name})
		if len(found) != 1 {
			return fmt.Errorf("%s: FROM has %d tables named %q", q.Locking, len(found), name.Text)
		}
		sources = append(sources, found[0])
	}
	for _, src := range sources {
		for _, s := range src.scans {
			if s.Member == nil {
				continue
			}
			// Locks in two members could deadlock where neither would see it.
			if at := slices.IndexFunc(b.scans, func(o *logical.Scan) bool { return o.Locked() && o.Member != s.Member }); at >= 0 {
				return fmt.Errorf("%s would lock rows in members %s and %s, and can in only one: name that member's tables with OF",
					q.Locking, b.scans[at].Member.Name, s.Member.Name)
			}
			s.Lock = q.Lock()
		}
	}
	return nil
}
