package member

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"sync"
)

// cachedStatements bounds what each connection keeps prepared, unless its Pool does.
const cachedStatements = 128

// errUnprepared says that a statement has not run, and can be sent as it is.
var errUnprepared = errors.New("the statement is not prepared")

// statementCache keeps the most recently used prepared statements of a pool.
type statementCache struct {
	db   *sql.DB
	size int

	mu      sync.Mutex // guards entries, clock and the entries' counters
	entries map[string]*statement
	clock   uint64
}

type statement struct {
	*sql.Stmt
	// holders counts the cache and each caller that is starting the statement.
	holders int
	used    uint64
}

func newStatementCache(db *sql.DB, size int) *statementCache {
	return &statementCache{db: db, size: cmp.Or(size, cachedStatements), entries: map[string]*statement{}}
}

// Query runs a read. With prepare it keeps the statement prepared, where it can.
func (m *Member) Query(ctx context.Context, q Querier, text string, args []any, prepare bool) (*sql.Rows, error) {
	if prepare && len(args) > 0 {
		if rows, err := m.queryPrepared(ctx, q, text, args); !errors.Is(err, errUnprepared) {
			return rows, err
		}
	}
	if q == Querier(m.DB) {
		q = m.Pooled()
	}
	return q.QueryContext(ctx, text, args...)
}

func (m *Member) queryPrepared(ctx context.Context, q Querier, text string, args []any) (*sql.Rows, error) {
	c := m.statements
	tx, inTx := q.(*sql.Tx)
	if c == nil || m.pooler.Shares() || !inTx && q != Querier(c.db) && q != m.Pooled() {
		return nil, errUnprepared
	}
	if !inTx {
		defer m.Wait(ctx)()
	}
	s, room := c.find(text)
	if s == nil {
		// In a transaction, preparing takes a second connection, which the pool may not have.
		if inTx || !room {
			return nil, errUnprepared
		}
		prepared, err := c.db.PrepareContext(ctx, text)
		if err != nil && m.dialect.Classify(err) == Stale {
			return nil, errUnprepared
		} else if err != nil {
			return nil, err
		}
		s = c.add(text, prepared)
	}
	defer c.release(s)
	stmt := s.Stmt
	if inTx {
		stmt = tx.StmtContext(ctx, stmt)
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err == nil {
		return rows, nil
	}
	failure := m.dialect.Classify(err)
	if failure == Stale || failure == Changed {
		c.forget(text)
	}
	if failure == Stale && !inTx {
		return nil, errUnprepared
	}
	return nil, err
}

// find returns the statement with this text, held for the caller. If there is none, it reports
// whether a new one has room. A statement in frequent use keeps its place. Otherwise, with more
// such statements than places, each would be prepared for every run.
func (c *statementCache) find(text string) (s *statement, room bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clock++
	if s = c.entries[text]; s != nil {
		s.holders, s.used = s.holders+1, c.clock
		return s, true
	}
	return nil, len(c.entries) < c.size || c.clock-c.entries[c.oldestLocked()].used > uint64(8*c.size)
}

func (c *statementCache) oldestLocked() (text string) {
	oldest := c.clock
	for other, s := range c.entries {
		if s.used <= oldest {
			text, oldest = other, s.used
		}
	}
	return text
}

func (c *statementCache) add(text string, prepared *sql.Stmt) *statement {
	c.mu.Lock()
	victim := text
	if c.entries[text] == nil && len(c.entries) >= c.size {
		victim = c.oldestLocked()
	}
	evicted := c.entries[victim]
	delete(c.entries, victim)
	c.clock++
	s := &statement{Stmt: prepared, holders: 2, used: c.clock}
	c.entries[text] = s
	c.mu.Unlock()
	c.release(evicted)
	return s
}

func (c *statementCache) forget(text string) {
	c.mu.Lock()
	s := c.entries[text]
	delete(c.entries, text)
	c.mu.Unlock()
	c.release(s)
}

// release drops one hold on a statement, and closes it if that was the last. Its open rows stay
// usable.
func (c *statementCache) release(s *statement) {
	if s == nil {
		return
	}
	c.mu.Lock()
	s.holders--
	last := s.holders == 0
	c.mu.Unlock()
	if last {
		s.Close()
	}
}

// Unprepare drops the prepared statements. One whose table has changed may fail once, and that
// would abort a transaction.
func (m *Member) Unprepare() {
	c := m.statements
	if c == nil {
		return
	}
	c.mu.Lock()
	texts := slices.Collect(maps.Keys(c.entries))
	c.mu.Unlock()
	for _, text := range texts {
		c.forget(text)
	}
}
