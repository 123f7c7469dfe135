package catalog

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// SessionNames holds what functions such as current_user give in one session of a member,
// by their names. NULL is empty.
type SessionNames map[string]string

// sessionQueries has the functions of each dialect, and the query that calls them in that order.
var sessionQueries = map[syntax.Dialect]struct {
	functions []string
	text      string
}{
	syntax.Postgres: {
		[]string{"current_user", "session_user", "current_database", "current_schema"},
		"SELECT current_user, session_user, pg_catalog.current_database(), pg_catalog.current_schema()",
	},
	syntax.MySQL: {
		[]string{"current_user", "session_user", "current_database"},
		"SELECT CURRENT_USER(), USER(), DATABASE()",
	},
}

// FirstOf returns the default member if it speaks d, or else the first that does, or nil.
func (c *Catalog) FirstOf(d syntax.Dialect) *member.Member {
	candidates := append([]*member.Member{c.Default}, c.All...)
	if at := slices.IndexFunc(candidates, func(m *member.Member) bool { return m.Syntax == d }); at >= 0 {
		return candidates[at]
	}
	return nil
}

// AskSessionNames asks m in the session of q.
func AskSessionNames(ctx context.Context, m *member.Member, q member.Querier) (SessionNames, error) {
	query := sessionQueries[m.Syntax]
	rows, err := member.TextRows(ctx, q, query.text)
	if err == nil && (len(rows) != 1 || len(rows[0]) != len(query.functions)) {
		err = errors.New("it did not say who its user is")
	}
	if err != nil {
		return nil, m.Wrap(err)
	}
	names := SessionNames{}
	for i, function := range query.functions {
		names[function] = rows[0][i]
	}
	return names, nil
}

// poolNames is the last answer from the sessions of a pool.
type poolNames struct {
	names SessionNames
	asked time.Time
}

// PoolNames is AskSessionNames for a session that is as m's pool made it, where m is FirstOf
// the application's dialect. It asks once in MaxAge. If m does not answer, its last answer holds.
func (c *Catalog) PoolNames(ctx context.Context, m *member.Member, q member.Querier) (SessionNames, error) {
	last := c.poolNames.Load()
	if last != nil && time.Since(last.asked) < MaxAge {
		return last.names, nil
	}
	if last != nil && member.IsPool(q) {
		const briefWait = 2 * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, briefWait)
		defer cancel()
	}
	names, err := AskSessionNames(ctx, m, q)
	if err != nil && last == nil {
		return nil, err
	} else if err != nil {
		names = last.names
	}
	c.poolNames.Store(&poolNames{names, time.Now()})
	return names, nil
}
