// Package syntax is the tree of a SQL statement, with its names and dialects.
//
// Text is read in two steps. Package outline finds what routing needs, such as the
// tables, in any statement. Package parse builds the tree, which only the planner
// needs, and refuses what the tree cannot express. Both stand on the lexer in
// internal/lex.
//
// A Template is an expression of the tree written back as a member's SQL, with
// holes for its columns and constants.
//
// The tests of all four packages are here, since they share their examples.
package syntax
