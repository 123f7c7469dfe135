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
	// Cut is the time for which the query's snapshots were chosen.
	Cut time.Time
	// Snapshots lists the snapshots that answered, one for each member.
	Snapshots []SnapshotUse
	// Weak is set if one of them lies outside the outer band, which is the
	// stretch of time around the cut that the key ocb allows.
	Weak bool
	// Members holds the traffic with each member that was asked.
	Members map[string]Traffic
	// MayBeTorn is set when the answer may mix several states of one member. Either
	// Trino answered, or a table without transactions was read apart from others.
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
	// ID is the snapshot's id in the table mediator.snapshots.
	ID int64
	// Member names the member that the snapshot copies.
	Member string
	// TakenAt is the time at which the member was in the copied state.
	TakenAt time.Time
	// Band says how near the cut the snapshot is: "inner", "outer" or "outside".
	Band string
	// Distance is TakenAt minus the cut.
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
