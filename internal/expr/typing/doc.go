// Package typing builds typed expressions by the rules of a dialect. A Builder checks
// operands, makes implicit casts explicit, and picks the kernel for each call. What it
// cannot reproduce exactly, it refuses with expr.ErrUnsupported.
//
// A signature is one way to call a function: its kernel, its result and its parameters'
// types. A literal or a parameter is open while its context has yet to give it a type,
// and is then settled. Comparands are the operands of a comparison. A choice is an
// expression that returns one of several values, as CASE and COALESCE do. A document is
// a JSON value. A quirk is a way in which a MySQL column differs from others of its
// kind: see value.Quirks.
//
// The files named mysql_ hold the mysql dialect, which computes as MariaDB does.
// mysql_8.go has what differs for a column of MySQL 8.
//
// # Adding a SQL function
//
//  1. Write its kernel in package kernel, as an entry of the table for its subject, such
//     as textFunctions in text.go. kernel.Function says what a kernel may declare.
//  2. Give it a signature in functions.go: in commonCalls if both dialects mean the same
//     by it, and otherwise in postgresCalls or mysqlCalls. A function that signatures
//     cannot describe, such as one with any number of arguments, needs a case in
//     Builder.postgresCall or Builder.mysqlCall instead.
//  3. Add its name to pureCalls in internal/syntax/outline/functions.go, so that a query which
//     calls it is not taken for one that may write.
//  4. Add calls of it to a test in package judged, such as those in text_test.go, where a
//     real server judges the answers. Run it with scripts/with-servers, since it is skipped
//     without a server. If its floats may differ in the last digits, add its name to
//     transcendental in judge_test.go.
//  5. List it in docs/reference/functions.md.
//
// A call whose arguments are known is computed once, while planning, so a kernel must
// give the same result for the same arguments and kernel.Env.
package typing
