// Package logical is the tree that says what a query computes, without saying how.
// Package bind makes it, package rewrite improves it, and packages physical and
// trinosql turn it into a plan.
//
// These terms are used throughout the planner.
//
//   - A column number, or ID, names one column in the whole statement. Expressions
//     read columns by number, so they stay valid when they move in the tree. A
//     ColumnTable holds what is known of each number.
//   - An attachment is a join that loses no row of the left side: a left join, or
//     the lookup behind IN (subquery). Every subquery in an expression becomes one.
//   - An expansion is an attachment whose rows come from functions, such as unnest. It
//     may lose rows. Every call of a volatile function is one too.
//   - A free column is one that a subtree reads and does not make. It belongs to an
//     enclosing query.
//   - A domain is the list of distinct combinations of the free columns' values. A
//     correlated subquery is computed once, for its whole domain.
//   - A bound is a condition that compares a value with constants.
//
// Nothing changes a node once binding has ended, since several plans are made from
// one tree. A rewrite copies the nodes that it changes.
//
// # Adding a kind of node
//
// Give it the methods of Node, and run this package's tests. They check that the
// methods cover all of its fields, and name each type switch that lacks it.
package logical
