package driver

import (
	"time"

	"github.com/mediator/mediator/internal/config"
)

// Report tells what a statement did; see [WithReport]. It is complete once the
// statement's rows are closed.
type Report struct {
	// Plan is "passthrough", "live", "index", "snapshot" or "engine".
	Plan string
	// Index names the join index that answered.
	Index string
	// Staleness bounds the age of an answer from an index or from snapshots: it
	// holds every commit made this long before the statement began.
	Staleness time.Duration
	// Fallback says why a join index that matches the query did not answer, or
	// why snapshots answered in a member's place.
	Fallback string
	// Scrubbed counts the rows taken out of members' answers, or put back, to
	// match the index's positions.
	Scrubbed int
	// Cut is the time that Snapshots, one for each member, were chosen for.
	// Weak is set if one of them lies outside the outer band.
	Cut       time.Time
	Snapshots []SnapshotUse
	Weak      bool
	// Members holds the traffic with each member that was asked.
	Members map[string]Traffic
	// MayBeTorn is set when the answer may mix several states of one member: the
	// engine answered, or a table without transactions was read apart from others.
	MayBeTorn bool
}

// Traffic is what one member was asked for and gave.
type Traffic struct {
	// Statements counts queries and writes, without BEGIN and COMMIT.
	Statements int
	// Rows counts the table rows that it returned.
	Rows int
}

// SnapshotUse is one snapshot that answered a query.
type SnapshotUse struct {
	ID      int64
	Member  string
	TakenAt time.Time
	// Band is "inner", "outer" or "outside", and Distance is TakenAt minus the cut.
	Band     string
	Distance time.Duration
	// Refresh is "exact", "fuzzy" or "full" if the snapshot was made for this
	// query, or for another at the same time.
	Refresh string
}

func (r *Report) copyFrom(from *config.Report) {
	*r = Report{
		Plan: from.Plan, Index: from.Index, Staleness: from.Staleness, Fallback: from.Fallback, Scrubbed: from.Scrubbed,
		Cut: from.Cut, Weak: from.Weak, MayBeTorn: from.MayBeTorn, Members: make(map[string]Traffic, len(from.Members)),
	}
	for name, traffic := range from.Members {
		r.Members[name] = Traffic(traffic)
	}
	for _, use := range from.Snapshots {
		r.Snapshots = append(r.Snapshots, SnapshotUse(use))
	}
}
