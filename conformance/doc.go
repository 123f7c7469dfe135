// Package conformance tests the mediator as its users see it, through
// database/sql and on real servers. Where it can, it takes the right answer
// from an oracle: one server that holds every table.
//
// Each folder is a suite, and its package comment says what it covers:
//
//	query, write            answers and effects, compared with an oracle's
//	txn, session            transactions, and what a connection remembers
//	index, snapshot         the two plans that do not read everything live
//	capture                 how members' changes are followed, and the stored formats
//	api, orm, command       the driver's API, ORMs on top of it, and the command
//	limits                  very large statements, and the bound on memory
//	manual, install         the README and the pages under docs
//	differential, sweep     random queries, and every type crossed with every expression
//	soak, bench             the fault run, and the benchmarks
//
// To write a test, start with the comment of package internal/harness. Tables that
// several suites use are in internal/fixture, and files of SQL in testdata.
//
// "make test" starts the servers and runs every suite. This runs one:
//
//	scripts/with-servers go test -C conformance ./query
//
// Without the servers, the tests that need one are skipped.
package conformance
