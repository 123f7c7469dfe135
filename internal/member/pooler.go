package member

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"
)

// Pooler is what is known of a pooler between a member's pool and its server.
type Pooler struct{ known, shares atomic.Bool }

// Note records what a connection has found. Once one connection shares its session, all are assumed
// to, since a statement cannot choose its connection.
func (p *Pooler) Note(shares bool) {
	if shares {
		p.shares.Store(true)
	}
	p.known.Store(true)
}

// Known reports whether anything has been noted.
func (p *Pooler) Known() bool { return p.known.Load() }

// Shares reports whether the server's sessions pass to other clients between transactions.
func (p *Pooler) Shares() bool { return p.shares.Load() }

// Poolable is a Server whose database may be behind a pooler.
type Poolable interface {
	// Backend names the server's session that answers q.
	Backend(ctx context.Context, q Querier) (string, error)
	// LostToPooler reports whether err was caused by a statement that was prepared in another
	// session.
	LostToPooler(err error) bool
}

// SharesSessions reports whether the member is known to be behind a pooler in transaction mode.
func (m *Member) SharesSessions() bool { return m.pooler.Shares() }

// poolerLookTimeout bounds LookForPooler.
const poolerLookTimeout = 3 * time.Second

// LookForPooler finds out, once, whether the member is behind a pooler. A wired pool needs no such
// look, since its connections find out as they open. The look takes two connections, and leaves the
// question open if it cannot get them.
func (m *Member) LookForPooler(ctx context.Context) {
	d, ok := m.Server.(Poolable)
	if !ok || m.pool.Wired || m.pooler.Known() {
		return
	}
	if stats := m.DB.Stats(); stats.MaxOpenConnections > 0 && stats.InUse+2 > stats.MaxOpenConnections {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, poolerLookTimeout)
	defer cancel()
	var conns [2]*sql.Conn
	for i := range conns {
		var err error
		if conns[i], err = m.DB.Conn(ctx); err != nil {
			return
		}
		defer conns[i].Close()
	}
	shares, err := ProbeSharing(ctx,
		func(ctx context.Context) (string, error) { return d.Backend(ctx, conns[0]) },
		func(ctx context.Context) (string, error) { return d.Backend(ctx, conns[1]) })
	if err == nil || d.LostToPooler(err) {
		m.pooler.Note(shares || err != nil)
	}
}

const (
	// probeRounds makes it unlikely that a busy pooler gives two clients their own sessions by chance.
	probeRounds = 8
	// probeWait is how long an answer takes before the pooler is thought to have no session to spare.
	probeWait = 300 * time.Millisecond
)

// ProbeSharing reports whether two connections go through a pooler in transaction mode, as opposed
// to one in session mode or none. Each function names the session that answers one of the
// connections. The connections have sessions of their own only if the names differ and never
// change. The probe leaves nothing in the sessions.
func ProbeSharing(ctx context.Context, first, second func(context.Context) (string, error)) (bool, error) {
	own, err := first(ctx)
	if err != nil {
		return false, err
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var others []string
	for round := range probeRounds {
		var other string
		answered := make(chan error, 1)
		asking.Go(func() {
			var err error
			other, err = second(ctx)
			answered <- err
		})
		done, failure := receive(answered, probeWait)
		// Uneven turns keep a pooler that takes its sessions in rotation from matching ours.
		for range 1 + round%2 {
			if again, err := first(ctx); err != nil || again != own {
				return err == nil, err
			}
		}
		if !done {
			// In transaction mode the first could not have overtaken the second.
			if done, failure = receive(answered, probeWait); !done {
				return false, nil
			}
		}
		if others = append(others, other); failure != nil || other == own || other != others[0] {
			return failure == nil, failure
		}
	}
	return false, nil
}

func receive(answered <-chan error, patience time.Duration) (done bool, _ error) {
	select {
	case err := <-answered:
		return true, err
	case <-time.After(patience):
		return false, nil
	}
}
