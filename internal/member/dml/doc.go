// Package dml sends the INSERT, UPDATE and DELETE statements of a planned write to the
// one table that it changes.
//
// An Edit is an UPDATE or a DELETE that the member can do by itself. Otherwise the engine
// computes the rows, and a TableWriter writes them by key. A guard is the end of an INSERT
// that keeps out rows which repeat a unique key. A trap is a guard that also tells what a
// BEFORE trigger made of such a row.
package dml
