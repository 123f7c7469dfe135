// Package accumulator holds the state of one aggregate for many groups, and updates it a
// batch at a time.
//
// A group is a number from 0. To a grouping it is the id of a key, and to a window it is
// a row or a run of rows. The caller has already applied the aggregate's FILTER, DISTINCT
// and ORDER BY.
package accumulator
