// Package outline learns what it can of a statement from its tokens alone: its
// kind, its tables, its parameters, and what it does to settings and transactions.
// That Outline is enough to route a statement, and to send it to one member with
// its names rewritten. It works on any SQL, also where package parse refuses.
//
// A script is a text of several statements. A routine is the body of a function,
// a procedure or a DO block. A mention is one place where a table is named. A setting is
// a variable of a connection, such as one that SET changes. The mediator's own statements
// are those about join indexes and snapshots.
package outline
