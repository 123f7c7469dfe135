// Package expr holds typed expressions, and computes them over batches of rows.
//
// An Expr is an immutable tree that means the same in every dialect. Package typing
// builds it by a dialect's rules, and package kernel has the functions that it calls.
// Package typing also says how to add a SQL function.
//
// A constant is an expression without columns. It may still need the statement's
// arguments, its clock or its time zone, which an Env gives it. To fold an expression
// is to replace it with its value while planning. An instant is a point in time, as a
// timestamptz is, and its wall clock is what a clock in some time zone shows then.
//
// Aggregate and WindowCall describe the calls that work on many rows. Package exec
// runs them.
package expr
