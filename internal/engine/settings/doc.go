// Package settings makes a SET on the application's connection hold in every member.
//
// A statement that changes settings runs in one member, which checks it. Each Change then
// goes into the session's Log. Any other connection catches up with the log just before
// the session uses it.
//
// A member of the application's dialect is given the changes themselves. Any other member
// is given limits: the timeouts, the time zone and the read-only mode, in its own terms.
// These are the portable settings, which the mediator itself understands too.
//
// A change is local if it ends with its transaction, and lasting otherwise. It is computed
// if the statement does not show its value, which must then be read back from its source,
// the member that ran it. It is addressed if the application sent it to one member alone.
package settings
