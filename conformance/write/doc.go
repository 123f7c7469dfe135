// Package write compares INSERT, UPDATE and DELETE across members with the same
// statements on one server, and checks that a write that fails leaves nothing behind.
package write
