// Package result gives the application a statement's rows and its report.
//
// The rows of a statement that passed through are delivered as the member's driver gives
// them. Those of a plan come in batches of the mediator's own values. A Format turns them
// into the Go types and column descriptions that the application's driver would give.
package result
