package snapshots

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/snapdef"
)

// provenance is what a manifest says of its snapshot's shortcomings. It is part
// of the store's format.
type provenance struct {
	// Replica is set if the snapshot is dated by what its member had replayed.
	Replica *replicaNote `json:"replica,omitempty"`
	// LeftOut lists the views that a snapshot of all tables lacks.
	LeftOut []leftOut `json:"left_out,omitempty"`
}

type replicaNote struct {
	CopiedAt int64 `json:"copied_at"`
	// Why explains the snapshot's age to a user.
	Why string `json:"why"`
}

type leftOut struct {
	tableName
	Why string `json:"why"`
}

// mayBe reports whether t may name the view. It also takes a name as a query writes it, without its
// schema.
func (out leftOut) mayBe(t schema.TableName) bool {
	return strings.EqualFold(out.Name, t.Name) && (t.Schema == "" && out.Visible || strings.EqualFold(out.Schema, t.Schema))
}

// copiedAt returns when the snapshot was made, whatever time it shows.
func (m *manifest) copiedAt() time.Time {
	if m.Replica != nil {
		return time.UnixMicro(m.Replica.CopiedAt)
	}
	return m.time()
}

// leaveOut takes a view out of the manifest, if it is there, and notes why.
func (m *manifest) leaveOut(name schema.TableName, why string) {
	m.Tables = slices.DeleteFunc(slices.Clone(m.Tables), func(t storedTable) bool { return t.is(name) })
	m.LeftOut = append(slices.Clip(m.LeftOut), leftOut{tableName(name), why})
}

// replayedBy dates a copy of a replica that begins now. A replica that cannot tell how far it is
// counts as being as far as it was last known to be or, failing that, as old as can be.
func (v *view) replayedBy(name string, r member.Replay) (at int64, note *replicaNote) {
	note = &replicaNote{CopiedAt: time.Now().UnixMicro(), Why: fmt.Sprintf("member %s is a replica, and %s", name, r)}
	if !r.Through.IsZero() {
		return r.Through.UnixMicro(), note
	}
	for _, s := range v.all {
		if s.Series.Member == name && s.Replica != nil {
			at = max(at, s.TakenAt)
		}
	}
	return at, note
}

// explain adds to a failure to find a cut any reason that the members' newest snapshots give.
func (v *view) explain(err error, needs []snapdef.Need) error {
	for _, need := range needs {
		var newest *snapshot
		held := false
		for _, s := range v.all {
			if s.Series.Member == need.Member.Name {
				newest, held = s, held || s.holds(need.Tables)
			}
		}
		if newest == nil {
			continue
		}
		for _, out := range newest.LeftOut {
			if !held && slices.ContainsFunc(need.Tables, out.mayBe) {
				return fmt.Errorf("%w: snapshot %d of member %s lacks %s: %s", ErrNoCut, newest.ID, need.Member.Name, out.Name, out.Why)
			}
		}
		if held && newest.Replica != nil {
			err = fmt.Errorf("%w; %s", err, newest.Replica.Why)
		}
	}
	return err
}
