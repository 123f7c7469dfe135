// Package exec runs plans. A plan is an immutable tree of Nodes, its operators, which
// many statements may run at once. Expressions in it refer to their input's columns by
// position. A run is one execution of a plan.
//
// Opening a plan does all that must precede its first row: it opens every Source, and
// reads the inputs of Binds, Sorts and Aggregates and the build sides of Joins. Only
// while it opens are there goroutines: one for each Join, and one for each long input.
// The rest streams on the caller's goroutine, in batches of at most value.BatchRows.
//
// A slot is the number by which a Scan finds its Source. A bound Scan waits for keys
// from a Bind, and asks its Source only for the rows that match them. A Join holds its
// build side in memory, and streams its probe side past it; the rows that match a row
// are its partners. In a Window, peers are rows that tie in its order. An operator
// charges the memory that it holds to the statement's account.
//
// Package keytable has the hash tables of joins and groupings, and package accumulator
// has the state of aggregates.
package exec
