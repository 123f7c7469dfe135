// Package scrub keeps join indexes exact. Its entry points take the mediator's internal types: they
// serve the driver, and are not for applications.
//
// An index equals its join at one position of each member. A follower for each member polls its
// change log and feeds the indexes. Each index's goroutine turns those changes into a new immutable
// state, which readers take without a lock. Members always answer from a later state than the
// index's. So every read carries a fence that returns the changes in between, and is scrubbed:
// rolled back by them to the index's position.
//
// These terms recur:
//
//   - A relation is one table of the join, and a tuple is one row of the join.
//   - A segment is an immutable set of tuples, and a side is one relation's rows in a segment.
//   - A fetch reads from a member the columns or rows that the index does not hold.
//   - A build lasts from when the tuples are computed until a reset or a failure discards them.
//   - A checkpoint is an index's tuples in the store, from which the next start resumes.
package scrub
