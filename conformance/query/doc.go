// Package query compares the answers of queries with those of an oracle: one server
// that holds every table. It covers SQL's constructs, types, collations and time
// zones, under the live, index and snapshot plans.
package query
