// Package sqlitetrigger is capture by triggers in SQLite. It has one writer at a time,
// so the number of the last entry is a position.
package sqlitetrigger
