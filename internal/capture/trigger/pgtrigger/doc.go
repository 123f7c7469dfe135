// Package pgtrigger is capture by triggers in PostgreSQL. A position is a snapshot of
// transaction ids, so changes are read in any order of commit.
package pgtrigger
