// Package engine runs the statements of one sql.DB.
//
// An Engine holds what the connections of the sql.DB share: the members, the catalog, the
// cache of statements and the registry. A Session is one connection of the application. A
// Call is one statement with its arguments, and an execution is a Call under way.
//
// A Call is scanned for its outline, which the cache keeps, and is then dispatched:
//
//   - A statement about the transaction goes to package session, and from there to txn.
//   - A statement that defines a view, a join index or a snapshot goes to package registry.
//   - Any other gets a route from package route. It passes through if one member can take
//     it as it is. Otherwise a query goes to package run, and a write to package write.
//
// A Call is addressed if it names a member. Its text then goes there verbatim. A script is
// a text of several statements.
//
// The other packages below this one each do one job for those. Package conns keeps a
// session's member connections, settings its SETs, and zones its time zone. Packages
// arguments and result imitate the application's driver. Package owntables has the tables
// of the schema mediator, options reads keys, and readonly has the rules of mediator.readonly.
package engine
