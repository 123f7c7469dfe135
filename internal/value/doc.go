// Package value holds SQL types, single values and columns of values.
//
// A Kind says how a value is stored, and a Type adds what a column declares. A Vector is
// a column of values of one Kind, and a Batch is some rows, held as one Vector for each
// column. A selection, or sel, is a list of row numbers, and to gather is to pick those
// rows. A dictionary is a list of strings to which a Vector's codes point.
//
// A type's Home is the member that it comes from. An instant is a point in time, as a
// TimestampTZ is, and a wall clock is a date and time without a zone, as a Timestamp is.
// A Span is the value of an interval. A zero date is one of MySQL's dates whose month or
// day is 0; zero_date.go says how those are held.
//
// A nested type is one that has Parts: an array, a row, a range or a network address.
package value
