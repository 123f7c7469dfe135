// Package txn tests transactions, and that no answer is torn. An answer is torn if it
// mixes two states of one member, as it could when a commit or DDL comes between two reads.
package txn
