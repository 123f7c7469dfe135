package postgres

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/lib/pq"
	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/member"
)

const backendSQL = "SELECT pg_catalog.pg_backend_pid()::text"

// sessionModeAge is how long a pooler is trusted to stay in session mode.
const sessionModeAge = time.Minute

// poolerSensor finds out, as a member's connections open, whether they share the server's sessions.
type poolerSensor struct {
	member.Pooler
	// probing lets one connection probe at a time, and guards probed.
	probing *semaphore.Weighted
	probed  time.Time
}

func newPoolerSensor() *poolerSensor { return &poolerSensor{probing: semaphore.NewWeighted(1)} }

// look notes what l has found. If something stands between it and the server, a
// second connection tells whether that shares sessions.
func (s *poolerSensor) look(ctx context.Context, l *link, base *pq.Connector, indirect bool) error {
	if !indirect {
		s.Note(false)
		return nil
	}
	if err := s.probing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.probing.Release(1)
	if s.Shares() || time.Since(s.probed) < sessionModeAge {
		return nil
	}
	shares, err := probe(ctx, l, base)
	switch {
	case err == nil:
		s.probed = time.Now()
		s.Note(shares)
	case ctx.Err() != nil || !l.IsValid():
		return err
	case s.probed.IsZero():
		s.Note(true) // There is no second connection to probe with, and assuming shared sessions is always safe.
	}
	return nil
}

func probe(ctx context.Context, l *link, base *pq.Connector) (shares bool, _ error) {
	second := newLink()
	defer second.end()
	defer context.AfterFunc(ctx, second.end)()
	if err := second.connect(ctx, *base); err != nil {
		return false, err
	}
	defer second.Close()
	return member.ProbeSharing(ctx, l.backend, second.backend)
}

// backend names the server's process. The link ends if ctx does meanwhile.
func (l *link) backend(ctx context.Context) (string, error) {
	defer context.AfterFunc(ctx, l.end)()
	row, err := l.firstRow(backendSQL)
	return strings.Join(row, ""), err
}

// Backend implements member.Poolable.
func (dialect) Backend(ctx context.Context, q member.Querier) (string, error) {
	pids, err := member.TextColumn(ctx, q, backendSQL)
	return strings.Join(pids, ""), err
}

// LostToPooler implements member.Poolable.
func (dialect) LostToPooler(err error) bool { return lostToPooler(err) }

const poolerAdvice = "if a pooler in transaction mode is in the way, give the member a postgres:// URL, " +
	"or add default_query_exec_mode=exec for pgx and binary_parameters=yes for lib/pq"

// driversStatement matches the names that pgx and lib/pq give, and not the application's own PREPARE.
var driversStatement = regexp.MustCompile(`unnamed prepared statement|prepared statement "(\d*|stmtcache_\w+|stmt_\w+)"`)

func lostToPooler(err error) bool {
	return HasState(err, "26000", "42P05") && driversStatement.MatchString(err.Error())
}
