package harness

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/driver"
)

// Answer holds a query's rows as text, such as "1|ann|NULL".
type Answer struct {
	Columns, Rows []string
	Report        driver.Report
}

// Row holds values as a driver delivers them.
type Row []any

// String gives the row as an Answer holds it.
func (r Row) String() string {
	cells := make([]string, len(r))
	for i, value := range r {
		switch v := value.(type) {
		case nil:
			cells[i] = "NULL"
		case []byte:
			cells[i] = string(v)
		case time.Time:
			cells[i] = v.UTC().Format("2006-01-02 15:04:05.999999999")
		default:
			cells[i] = fmt.Sprint(v)
		}
	}
	return strings.Join(cells, "|")
}

// FormatRows gives the rows as an Answer holds them.
func FormatRows(rows []Row) []string {
	lines := make([]string, len(rows))
	for i, r := range rows {
		lines[i] = r.String()
	}
	return lines
}

// ReadRows takes the results of a Query call, and closes the rows.
func ReadRows(rows *sql.Rows, err error) (columns []string, all []Row, _ error) {
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if columns, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	targets := make([]any, len(columns))
	for rows.Next() {
		r := make(Row, len(columns))
		for i := range r {
			targets[i] = &r[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, nil, err
		}
		all = append(all, r)
	}
	return columns, all, rows.Err()
}

// ReadAnswer is ReadRows for an answer as text.
func ReadAnswer(rows *sql.Rows, err error) (Answer, error) {
	columns, all, err := ReadRows(rows, err)
	return Answer{Columns: columns, Rows: FormatRows(all)}, err
}

var parenthesized = regexp.MustCompile(`\([^()]*\)`)

// IsOrdered tells whether a query has an ORDER BY outside all parentheses.
func IsOrdered(query string) bool {
	for parenthesized.MatchString(query) {
		query = parenthesized.ReplaceAllString(query, "")
	}
	return strings.Contains(query, "ORDER BY")
}

// DiffRows describes the first difference, or returns "".
func DiffRows(got, want []string, ordered bool) string {
	if !ordered {
		got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	}
	if slices.Equal(got, want) {
		return ""
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	const shown = 8
	return fmt.Sprintf("got %d rows, want %d; from row %d on:\n got %q\nwant %q", len(got), len(want), same+1,
		got[same:min(same+shown, len(got))], want[same:min(same+shown, len(want))])
}

// TypedRows reads a query's column types and values, with their Go types.
func TypedRows(t *testing.T, c Client, query string) (lines []string) {
	t.Helper()
	rows, err := c.On.QueryContext(c.Context(t.Context()), query)
	Check(t, err)
	types, err := rows.ColumnTypes()
	Check(t, err)
	for _, typ := range types {
		lines = append(lines, typ.DatabaseTypeName())
	}
	_, all, err := ReadRows(rows, nil)
	Check(t, err)
	for _, r := range all {
		for _, cell := range r {
			lines = append(lines, fmt.Sprintf("%T %#[1]v", cell))
		}
	}
	return lines
}
