// Package zones finds the time zone in which a statement reads and shows times.
//
// That is the zone which the session has set, if it has set one. Otherwise it is the
// default zone: mediator.timezone, or else the zone of the source member, or else UTC. The
// source member is the first one of the application's dialect, the default member preferred.
//
// Asking a member costs a round trip, and the member may be down. So a zone is asked for
// only when it matters, and the last answer is kept, in the store too. Package zone has
// the zones themselves.
package zones
