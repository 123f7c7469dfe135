// Package capture says what the rest of the mediator may ask about a member's changes, however they
// are recorded. Package trigger implements it.
//
// These terms recur:
//
//   - A position is one committed state of a member, and a delta is what happened to one table
//     between two positions.
//   - A watch is a table whose changes are recorded, and a want is what one reader needs of it.
//   - A fingerprint is a watched table's state in the catalog, by which DDL is noticed.
//   - A reset says that the record has a gap, so that whatever rests on it must be built again.
//   - Each member has one Follower, which polls for its changes and hands them to the subscriptions
//     of indexes and histories.
//   - A fence is a query that travels with a read. It brings the changes between a position and the
//     very state that the read saw.
//   - A backlog is more changes than a fence or one piece of a poll may bring.
//   - A lease keeps a table watched for a while. To tend capture is to renew the leases and delete
//     old changes.
package capture
