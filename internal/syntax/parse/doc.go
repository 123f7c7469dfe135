// Package parse builds the syntax tree of a statement that has been outlined.
//
// The parser reads clauses itself, and leaves expressions to xwb1989/sqlparser.
// That is an old MySQL grammar which misreads much of PostgreSQL silently, so it
// never sees raw text. Lowering writes an expression's tokens in a canonical form
// that it reads rightly, conversion turns its nodes into ours, and regrouping gives
// operators the precedence of the application's dialect.
package parse
