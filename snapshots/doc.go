// Package snapshots keeps local copies of members' tables, and chooses among them.
//
// A snapshot is a member's tables as they were at one time. A Graph holds all of them, member
// against time, each as a Bubble. Pick chooses a cut, which is a time, and for each member the
// snapshot to read or the refresh to make. Pick is a pure function, and so are its strategies. The
// inner and the outer band are spans of time around the cut; a snapshot outside the outer band is
// refreshed.
//
// Manager, which keeps the snapshots of a sql.DB, takes the mediator's internal types: it serves
// the driver, and is not for applications. Its code uses these terms:
//
//   - The shelf is the snapshots in a store. A snapshot's manifest describes it, and lists the
//     chunks that hold its rows.
//   - A series is what was asked to be copied: some tables of a member, or all.
//   - A track records the history of a series as ticks, one for each poll that found changes. An
//     epoch is a run of ticks without a gap.
//   - To roll a snapshot is to make one of another time from it, by applying or undoing ticks.
//   - A sieve picks the chunks that may hold wanted values, by their summaries.
package snapshots
