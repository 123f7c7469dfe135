// Package session tests what a connection remembers: SET statements, members' own
// settings, and other state of a session. A hostile setting is one that would change
// an answer if the mediator overlooked it.
package session
