// Package parse builds the syntax tree of a statement that has been outlined.
//
// The parser reads clauses itself, and leaves expressions to xwb1989/sqlparser.
// That is an old MySQL grammar which misreads much of PostgreSQL silently, so it
// never sees raw text. An expression takes three steps:
//
//   - Lowering (lower*.go) writes its tokens as canonical text, which sqlparser reads
//     rightly. The type lowering shows an example.
//   - Conversion (convert.go) turns sqlparser's nodes into ours.
//   - Regrouping (precedence.go) gives operators the precedence of the application's
//     dialect. An operator's rank is its place in that order.
//
// A label is the name of a result column.
package parse
