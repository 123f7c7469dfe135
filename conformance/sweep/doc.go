// Package sweep checks that a join changes nothing, for every type that a server
// has. It crosses the types with the forms in testdata, and runs each statement on
// the member alone and then joined to a table of another member: under each plan,
// and as the condition of a DELETE. The answer must be the member's, or a refusal
// that names its cause.
//
// By default each type gets a seeded share of the forms. See the flags -sweep.*.
package sweep
