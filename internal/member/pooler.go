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

// Note records what a connection has found. One that is shared speaks for all
// from then on, since a statement cannot choose its connection.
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

// Poolable is a Server whose server may be behind a pooler.
type Poolable interface {
	// Backend names the server's session that answers q.
	Backend(ctx context.Context, q Querier) (string, error)
	// LostToPooler reports whether err comes of a statement that was prepared in another session.
	LostToPooler(err error) bool
}

// SharesSessions reports whether the member is known to be behind a pooler in transaction mode.
func (m *Member) SharesSessions() bool { return m.pooler.Shares() }

// lookPatience bounds LookForPooler.
const lookPatience = 3 * time.Second

// LookForPooler finds out once for a pool whose connections do not do so as they
// open. It needs two of them, and leaves the question open if they are not to be had.
func (m *Member) LookForPooler(ctx context.Context) {
	d, ok := m.Server.(Poolable)
	if !ok || m.pool.Wired || m.pooler.Known() {
		return
	}
	if stats := m.DB.Stats(); stats.MaxOpenConnections > 0 && stats.InUse+2 > stats.MaxOpenConnections {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookPatience)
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

// mayListen waits until it knows. A LISTEN would stay with a shared session, and
// send its notifications to other clients.
func (m *Member) mayListen(ctx context.Context) bool {
	for !m.pooler.Known() && m.DB.PingContext(ctx) != nil {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Second):
		}
	}
	m.LookForPooler(ctx)
	return !m.pooler.Shares()
}

const (
	// probeRounds makes it unlikely that a busy pooler gives two clients their own sessions by chance.
	probeRounds = 8
	// probeWait is how long an answer takes before the pooler is thought to have no session to spare.
	probeWait = 300 * time.Millisecond
)

// ProbeSharing tells a pooler in transaction mode from one in session mode, or
// none. Its functions name the sessions that answer two connections, which have
// their own only if those differ and never change. It leaves nothing in them.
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
