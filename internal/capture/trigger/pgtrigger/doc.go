// Package pgtrigger is capture by triggers in PostgreSQL.
//
// A position is a snapshot of transaction ids, so changes can be read whatever the order of their
// commits. It also names the log's epoch and the server's run, since transaction ids may repeat
// once either has changed. The log, and the functions that read it, are in the schema _mediator. A
// fingerprint has two parts: a table's storage, with its triggers, and its shape.
package pgtrigger
