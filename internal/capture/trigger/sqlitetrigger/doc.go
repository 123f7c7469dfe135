// Package sqlitetrigger is capture by triggers in SQLite.
//
// SQLite has one writer at a time, so the number of the last entry is a position. A position also
// holds a witness, which is the start of that entry, since a restored file gives out the same
// numbers again. REPLACE evicts rows without firing triggers, so BEFORE triggers take notes of the
// rows that it may evict, called victims.
package sqlitetrigger
