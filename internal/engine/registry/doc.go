// Package registry keeps the mediator views, join indexes and snapshots of one engine.
//
// A Definition is the statement that created a view or an index. Definitions live in
// memory, and in the store if one is configured. Several processes may share a store.
// Each then adopts the definitions that the others add or drop, and publishes a Process
// record, from which operators learn the state of its indexes.
//
// The indexes themselves are run by package scrub, and the snapshots by package snapshots.
package registry
