// Package write runs the INSERT, UPDATE, DELETE and MERGE statements that cannot pass through,
// because their target speaks another dialect or because they read other members.
//
// A write changes one table, its target. It takes one of four forms:
//
//   - A direct write is one statement, translated for the target's member.
//   - A keyed write locks and reads the rows to change, and then writes them by their key.
//   - An insert computes its rows, from VALUES or from a query, and sends them. If it says
//     what to do on a conflict, it is an upsert.
//   - A merge joins a source to the target, and then updates, deletes and inserts by key.
//
// A statement with writes inside WITH is a chain of writes and queries, in one member.
//
// The source is the plan that finds the rows, which package run runs. Package dml writes
// the SQL. A write of several statements is made atomic with a savepoint or a transaction.
package write
