// Package sqlgen makes random schemas, rows, join indexes and queries from a
// seed.
//
// Each query has one right answer, whatever the order in which it is computed.
// Expressions cannot fail, LIMIT and positional window functions follow a total
// order, as do the elements of arrays, only floats that add up exactly are summed, and no query picks one of
// several equal values that look different, such as 1.0 and 1.00.
package sqlgen
