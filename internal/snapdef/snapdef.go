// Package snapdef holds the types that pass between the engine and package snapshots.
//
// A snapshot is a local copy of a member's tables at one time. A cut is the time as of which a
// query reads, with one snapshot for each of its members. Package snapshots explains how a cut is
// chosen.
package snapdef

import (
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
)

// Request is what CREATE SNAPSHOT asks for.
type Request struct {
	Member *member.Member
	// Tables is nil for all of the member's tables and views.
	Tables  []schema.TableName
	History bool
	// Every and Keep are zero if not given.
	Every  time.Duration
	Keep   int
	Weight float64
}

// Info describes a snapshot.
type Info struct {
	ID          int64
	Member      string
	TakenAt     time.Time
	Origin      string
	Tables      []schema.TableName
	Rows, Bytes int64
	Weight      float64
	History     bool
}

// Schedule describes a snapshot that is taken regularly.
type Schedule struct {
	Member string
	Tables []schema.TableName
	Every  time.Duration
	Keep   int
	// Err is why the last snapshot could not be taken.
	Err error
}

// Need is the tables of one member that a query reads.
type Need struct {
	Member *member.Member
	Tables []schema.TableName
}

// Query asks for a cut.
type Query struct {
	Needs   []Need
	Options config.Options
	// Down names the members known to be unreachable.
	Down []string
	// Dry picks the cut without making its refreshes. Around asks for Copy.Around.
	Dry, Around bool
	// Asked is called for each statement that a refresh sends, with the number of its rows.
	Asked func(m *member.Member, rows int)
}

// Cut holds a Copy for each Need. Their data stays until Release is called.
type Cut struct {
	Time    time.Time
	Copies  []Copy
	Release func()
}

// Copy is one member's snapshot in a Cut.
type Copy struct {
	config.SnapshotUse
	// Snapshot is nil only in a dry run, for a member that has none yet.
	Snapshot Snapshot
	// Around holds the member's snapshots just before and just after the cut,
	// within the outer band.
	Around []Copy
}

// Snapshot is the data of a snapshot.
type Snapshot interface {
	// Table returns nil for a table that it does not hold.
	Table(schema.TableName) *schema.Table
	// Source returns the rows that a plan reads of one table.
	Source(read *plan.Copy, env *expr.Env) exec.Source
}
