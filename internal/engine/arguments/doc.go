// Package arguments converts the arguments of a planned statement to values.
//
// A statement that passes through leaves its arguments to the member's driver. A planned
// one must give the answer that the application would get from that driver, so this package
// follows the rules of lib/pq, pgx and go-sql-driver/mysql. Those rules often depend on the
// type of the parameter, which is known only after binding. An encoder applies them then.
package arguments
