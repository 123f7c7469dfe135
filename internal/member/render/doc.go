// Package render writes the SQL of a member's reads, and rates what a member can
// compute exactly as we do. It does no I/O.
//
// A Select is a read as the planner asks for it, and a Read is one that its Target can
// compute. An Operand is an expression in the several forms that a member needs for
// testing, comparing and sorting it. Its probe is the bare column, which an index can
// serve and which may match more rows than the exact form. Keys are the values that a
// join looks up, and are sent in chunks.
package render
