// Package differential runs random queries on random schemas under every plan, and
// compares the answers with one server's. "make differential" runs many more of them.
package differential
