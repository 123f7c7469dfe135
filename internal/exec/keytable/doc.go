// Package keytable has the hash tables of joins, groupings and DISTINCT.
//
// A key is one row of some columns. A Table gives each distinct key an id, which counts
// from 0 in order of first appearance, so that its user can keep what belongs to a key
// in a plain slice. To number values is to give them such ids. A Set also keeps the keys.
package keytable
