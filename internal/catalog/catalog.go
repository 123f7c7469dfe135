// Package catalog finds which member's table a name means, and remembers what
// members have said about their tables.
//
// A name is bare if it does not begin with a member's name; the catalog then searches the
// members for it. A listing is the names of a member's tables, and a description is the
// columns, keys and statistics of one table. A stamp is a short text from the member that
// changes whenever a table's definition does, and is cheaper to get than a description.
package catalog

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

const (
	// MaxAge is how long a description's statistics are trusted.
	MaxAge = time.Minute
	// Recheck is how long a table's definition is trusted without asking again.
	Recheck = time.Second
)

// Via says through which connection to ask a member.
type Via func(*member.Member) member.Querier

// Pools is the Via of callers that hold no connection.
func Pools(m *member.Member) member.Querier { return m.Pooled() }

// Catalog is safe for concurrent use. It holds no lock while members answer.
type Catalog struct {
	Members
	version atomic.Int64
	// poolNames is nil until PoolNames has had an answer.
	poolNames atomic.Pointer[poolNames]

	mu       sync.Mutex
	listings map[*member.Member]listing
	tables   map[Place]described
	// stamps holds each table's stamp from just before it was last described. A stamp
	// is kept when its description is forgotten.
	stamps map[Place]string
	// resolved keeps each name that had to be searched for in its member. Case
	// counts, since "T" and t may be tables of two members.
	resolved map[schema.TableName]resolution
}

type listing struct {
	names []schema.TableName
	at    time.Time
}

type resolution struct {
	member *member.Member
	// altered is set once the application's own DDL has named the table, and so
	// may have dropped or renamed it.
	altered bool
}

type described struct {
	table *schema.Table
	// at is when it was described, and checked is when that was last found to be right.
	at, checked time.Time
}

// Place is a table as its member spells it, as far as that is known.
type Place struct {
	Member *member.Member
	schema.TableName
}

// New returns a Catalog that knows nothing yet.
func New(m Members) *Catalog {
	return &Catalog{
		Members: m, listings: map[*member.Member]listing{},
		tables: map[Place]described{}, stamps: map[Place]string{}, resolved: map[schema.TableName]resolution{},
	}
}

// Fork returns a Catalog for a connection that may see other tables than the
// rest do. Bare names keep the members in which they were found.
func (c *Catalog) Fork() *Catalog {
	fork := New(c.Members)
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(fork.resolved, c.resolved)
	maps.Copy(fork.stamps, c.stamps)
	return fork
}

// Version changes whenever something derived from the catalog may be outdated.
func (c *Catalog) Version() int64 { return c.version.Load() }

// Touch changes the version.
func (c *Catalog) Touch() { c.version.Add(1) }

// Forget drops what is known of the tables of m, or of all members if m is nil.
func (c *Catalog) Forget(m *member.Member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.listings, func(of *member.Member, _ listing) bool { return m == nil || of == m })
	maps.DeleteFunc(c.tables, func(p Place, _ described) bool { return m == nil || p.Member == m })
	c.Touch()
}

// List returns m's tables, as seen at since or later.
func (c *Catalog) List(ctx context.Context, via Via, m *member.Member, since time.Time) ([]schema.TableName, error) {
	c.mu.Lock()
	old, known := c.listings[m]
	version := c.Version()
	c.mu.Unlock()
	if known && !old.at.Before(since) {
		return old.names, nil
	}
	now := time.Now()
	names, err := m.Tables(ctx, via(m))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Version() == version {
		c.listings[m] = listing{names, now}
	}
	return names, nil
}

// Describe returns the table at p, as seen at since or later.
func (c *Catalog) Describe(ctx context.Context, via Via, p Place, since time.Time) (*schema.Table, error) {
	c.mu.Lock()
	old, version := c.tables[p], c.Version()
	oldStamp, stamped := c.stamps[p]
	c.mu.Unlock()
	if old.table != nil && !old.at.Before(since) {
		return old.table, nil
	}
	now := time.Now()
	stamp, err := p.Member.Stamp(ctx, via(p.Member), p.TableName)
	if err != nil {
		return nil, err
	}
	t, err := p.Member.Describe(ctx, via(p.Member), p.Schema, p.Name)
	if err != nil {
		return nil, err
	}
	changed := stamped && stamp != oldStamp
	if changed {
		p.Member.Unprepare()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stamps[p] = stamp
	if c.Version() == version {
		c.tables[p] = described{t, now, now}
	} else {
		delete(c.tables, p)
	}
	if old.table != nil && (changed || !old.table.SameShape(t)) {
		c.Touch()
	}
	return t, nil
}

// Holds reports whether the description of the table at p, if there is one, was
// still right at since or later.
func (c *Catalog) Holds(ctx context.Context, via Via, p Place, since time.Time) (bool, error) {
	c.mu.Lock()
	old, oldStamp := c.tables[p], c.stamps[p]
	c.mu.Unlock()
	if old.table == nil || !old.checked.Before(since) {
		return true, nil
	}
	now := time.Now()
	stamp, err := p.Member.Stamp(ctx, via(p.Member), p.TableName)
	if err != nil || stamp != oldStamp {
		return false, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if d := c.tables[p]; d.table == old.table && d.checked.Before(now) {
		d.checked = now
		c.tables[p] = d
	}
	return true, nil
}
