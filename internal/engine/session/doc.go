// Package session holds the state of one of the application's connections.
//
// That state has three parts: the member connections that the session holds (package
// conns), its settings (package settings) and its view of the catalog. A State keeps them
// in step with the transaction (package txn), finds the connection on which a statement
// must run, and ends them all when the application lets go.
package session
