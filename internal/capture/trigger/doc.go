// Package trigger captures changes with triggers, which write them to a log table in
// the member. It has the part that all kinds of member share. Its sub-packages add one
// kind's SQL each: an Installer, polls and fences.
//
// An image is a row as the log holds it, and an entry is one row of the log: a tag, a
// letter for what happened, and its images. A tag names one table's set of triggers.
// The ledger is the tables of leases, marks and state beside the log. A fingerprint is
// a table's state in the catalog, by which a poll notices DDL. To sweep is to drop the
// triggers that no lease needs, and to prune is to delete old entries.
package trigger
