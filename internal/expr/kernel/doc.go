// Package kernel computes SQL's functions, casts, arithmetic and collations on
// single values.
//
// A kernel is the Function that stands under one name in Functions. It does not check
// types: package typing has picked it, and converted the arguments to what it takes.
// Where MySQL means something else by a function than PostgreSQL does, its kernel has a
// name of its own, which usually starts with mysql_. Some kernels have no name in SQL,
// since only package typing calls them. EXPLAIN shows all these names. Each file keeps
// a table of the kernels of its subject, and package typing says how to add one.
//
// An instant is a point in time, as a timestamptz is, and its wall clock is what a clock
// in some time zone shows then. A span is the value of an interval. A zero date is one
// of MySQL's dates whose year, month or day is 0. A sort key is a string of bytes that
// sorts as a text does in some collation.
package kernel
