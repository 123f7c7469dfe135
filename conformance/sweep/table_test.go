package sweep

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// table holds the samples of several types, so that they share its indexes and its snapshot.
type table struct {
	server   *server
	name     string
	rows     int
	subjects []*subject
}

// subject is a type in its table. Column v has its samples and then NULLs, and w
// has the sample after v's.
type subject struct {
	*columnType
	table *table
	v, w  string
	// read is what the driver reads from v.
	read []any
	// dropped is set once its columns have left the table.
	dropped bool
}

func (s *server) createTable(t *testing.T, name string, types []*columnType) *table {
	tab := &table{server: s, name: name}
	columns, names := []string{"id " + s.key, "k integer"}, []string{"id", "k"}
	for i, c := range types {
		sub := &subject{columnType: c, table: tab, v: fmt.Sprint("v", i), w: fmt.Sprint("w", i)}
		tab.subjects, tab.rows = append(tab.subjects, sub), max(tab.rows, len(c.samples)+1)
		columns, names = append(columns, sub.v+" "+c.declaration, sub.w+" "+c.declaration), append(names, sub.v, sub.w)
	}
	rows := make([]string, tab.rows)
	for n := range rows {
		values := []string{strconv.Itoa(n + 1), "1"}
		for _, c := range types {
			values = append(values, c.stored(n), c.stored(c.next(n)))
		}
		rows[n] = "(" + strings.Join(values, ", ") + ")"
	}
	exec(t, s.db, "CREATE TABLE "+name+" ("+strings.Join(columns, ", ")+")",
		cmp.Or(s.insert, "INSERT")+" INTO "+name+" ("+strings.Join(names, ", ")+") VALUES "+strings.Join(rows, ", "))
	for _, sub := range tab.subjects {
		if s.name == "sqlite" {
			// SQLite may parse a time for its driver, and would then be sent another text.
			sub.readValues(t, "+"+sub.v)
		} else {
			sub.readValues(t, sub.v)
		}
	}
	return tab
}

// stored is the value of the n-th row.
func (c *columnType) stored(n int) string {
	switch {
	case strings.Contains(c.declaration, " as ("):
		return "DEFAULT"
	case n >= len(c.samples):
		return "NULL"
	}
	return c.samples[n]
}

// next is the sample that w has beside the n-th. A stray stays in its row.
func (c *columnType) next(n int) int {
	switch {
	case c.stray && n == 0:
		return 0
	case c.stray && n == len(c.samples):
		return 1
	case n == len(c.samples):
		return 0
	}
	return n + 1
}

// readValues takes the sample's text for a value that the driver cannot read.
func (sub *subject) readValues(t *testing.T, column string) {
	query := "SELECT " + column + " FROM " + sub.table.name
	rows, err := read(t.Context(), sub.table.server.db, query+" ORDER BY id")
	for n, sample := range sub.samples {
		if err == nil {
			sub.read = append(sub.read, rows[n][0])
		} else {
			sub.read = append(sub.read, unquote(sample))
		}
	}
}
