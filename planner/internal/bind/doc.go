// Package bind resolves a statement's names and types, and makes a logical tree of it.
// It reports the mistakes that a server of the statement's dialect would. Package
// logical defines the terms of the tree. These are the binder's own.
//
//   - A scope is what the expressions of one query can name, and a source is one item
//     of its FROM.
//   - A field is a named expression. A relation is a bound query: a node, with fields
//     over it.
//   - A block is a SELECT while it is being bound.
//   - To delegate is to let a member compute an expression that the mediator cannot.
//     The expression becomes one more column of that member's table.
//   - A subquery escapes when the mediator cannot bind it, and its member runs it whole.
//     It is then read like a view. A parcel is its text, with the CTEs that it names.
//   - A snapshot in the inner band is close enough to the time that the query asks
//     for. The tables of all such snapshots are the island, and a band join attaches
//     the other tables to it by left joins.
//
// # What binding rewrites
//
// Rewrites belong in package rewrite. The following stay here, because binding itself
// goes on from their results, so that moving them would change plans or errors.
//
//   - Derived tables and views are merged into the query that names them (from.go).
//     GROUP BY is checked against the merged expressions.
//   - A subquery in an expression becomes an attachment (subquery.go, quantified.go).
//     An expr.Expr cannot hold a subquery, so there is no tree before this step.
//   - Such a subquery is grouped by its correlation, if that is only equalities
//     (subquery.go), and the conditions of a LATERAL one move into its ON (join.go).
//     An enclosing GROUP BY then checks the outer sides of those conditions as whole
//     expressions. Any other correlation is left to rewriting, as a logical.Dependent.
//   - So does a call of a function that returns rows, or of a volatile one (set_call.go).
//   - Grouping sets become one grouping by masked keys (grouping_sets.go), since the
//     select list is checked against those.
//   - What all branches of an OR share is taken out of it (factor.go). The step before
//     this, band joins, the conditions of a join index and those of a write all use the
//     outcome.
//   - Inner joins become band joins (bands.go). That decides which rows the query
//     means, and it needs the borders between blocks, which the tree does not keep.
package bind
