// Package member talks to the databases behind the mediator.
//
// A member is one such database, with its name and its pool of connections. What
// differs between kinds of database is behind a Dialect, of which the packages postgres,
// mysql and sqlite have one each. A Dialect offers further abilities by implementing
// optional interfaces, each of which stands beside the method of Member that uses it.
// Package dialects opens a member of the right kind.
//
// A pool is borrowed if the application opened it, and wired if its connections are
// those of package wire. A pooler is a program such as PgBouncer between a pool and its
// server. A Query is a read that the planner has pushed down; package render writes
// its SQL, and package dml that of planned writes.
package member
