// Package member talks to the databases behind the mediator.
//
// A member is one such database, with its name and its pool of connections. What differs between
// kinds of database is behind a Dialect; the packages postgres, mysql and sqlite have one each. A
// Dialect offers further abilities by implementing optional interfaces. Each of those is declared
// beside the method of Member that uses it. Package dialects lists the kinds and opens members, and
// says how to add a kind.
//
// These terms recur:
//
//   - A pool is borrowed if the application opened it, and wired if its connections are those of
//     package wire.
//   - A pooler is a program such as PgBouncer between a pool and its server.
//   - A Query is a read that the planner has pushed down. Package render writes its SQL, and
//     package dml writes that of planned writes.
//   - A Setting is a server's setting that can change an answer. To pin it is to give it a safe
//     value as a connection opens.
//   - A stamp is a short text that changes whenever a table's definition does.
//   - A Failure tells the mediator how to react to an error. A Fault is an error that applications
//     recognize by its code.
package member
