// Package reporting checks the SQL of reports: subtotals, series, arrays, rows, JSON, ranges
// and ordered-set aggregates. One server with all the tables judges each answer, under every plan.
package reporting
