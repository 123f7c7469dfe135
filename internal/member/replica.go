package member

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrReplica is wrapped by capture's refusal of a replica, which writes can reach without firing
// triggers. Its log cannot be trusted, and a write of ours could stop its replication.
var ErrReplica = errors.New("change capture needs a primary")

// Replay says how far a replica has come in replaying its source.
type Replay struct {
	// Replica is false if the member is not a replica, as far as it tells.
	Replica bool
	// Guessed is set if it only looks like one.
	Guessed bool
	// Through is a time on our clock. The member holds every commit made before
	// it. It is zero if that is not known.
	Through time.Time
	// Remark says why Through is unknown, or what would make it more exact.
	Remark string
}

func (r Replay) String() string {
	if r.Through.IsZero() {
		return "cannot tell how far it has replayed: " + r.Remark
	}
	return fmt.Sprintf("is known to have replayed only up to %s%s", r.Through.UTC().Format("2006-01-02 15:04:05.000Z"), r.Remark)
}

// Replicator is a Server whose database may be a replica.
type Replicator interface {
	Replay(ctx context.Context, q Querier) (Replay, error)
}

// Replay asks whether q's server is a replica, and how far behind.
func (m *Member) Replay(ctx context.Context, q Querier) (Replay, error) {
	d, ok := m.Server.(Replicator)
	if !ok {
		return Replay{}, nil
	}
	r, err := d.Replay(ctx, q)
	return r, m.Wrap(err)
}
