// Package judged holds the tests of expressions. Each builds them with package typing, computes
// them, and has a real server judge the values, the types and the errors.
package judged
