// Package run plans and runs the queries that no single member can answer.
//
// A Runner does so for one session, and a Call is one execution of a statement. A Query is
// one run of a planned statement. It takes a plan from the statement's cache or from the
// planner, opens a source for each of the plan's reads, and delivers the rows. A read is
// live if it goes to a member now; others go to a join index, to snapshots or to Trino.
//
// An answer is torn if it mixes several states of one member. The live reads of a member
// therefore share a transaction or, where that would not help, are reread as one statement.
// A cut is the choice of one snapshot for each member.
//
// Package write uses a Query to find the rows that a write needs.
package run
