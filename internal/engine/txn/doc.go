// Package txn runs one transaction of the application over several members.
//
// A Transaction begins in no member. It enlists each member when a statement first needs
// it, and that member's own transaction is then a Branch. A writer is a member to which
// a write was sent. Unless Config.Multiwrite is set there is at most one writer, so that
// the commit is atomic. A Step is one statement of the transaction.
//
// The package decides what each branch is told, and in which order. It opens no
// connection and keeps no settings: it asks Connections for those, and reports to Events.
//
// A final error tells of work that has been committed, or may have been, and so must
// not be run again. It matches ErrPartialCommit or ErrInDoubt.
package txn
