// Package dialects lists the kinds of member, and opens a member and its capture of the right kind.
// It is the only package that knows them all.
//
// A kind is a database product with its own SQL, such as PostgreSQL. To add one:
//
//  1. Add a syntax.Dialect for it, with a case in String, LexerDialect and Quote. LexerDialect
//     must return Postgres or MySQL.
//  2. Write a package beside member/sqlite, which is the smallest, with a type that implements
//     dml.Kind. The compiler lists the methods. Optional interfaces can follow one at a time.
//  3. Write its capture: a package beside capture/trigger/sqlitetrigger with a trigger.Installer,
//     or any other capture.Capture. Only join indexes and histories call it.
//  4. Add a row to the table in kinds.go, and name the kind in the advice below that table.
//  5. Check each place that docs/extending.md lists under "A kind of member".
package dialects
