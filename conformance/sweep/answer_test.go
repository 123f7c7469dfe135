package sweep

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// querier is a *sql.DB, *sql.Conn or *sql.Tx.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// preparedQuery is a querier that has its text already.
type preparedQuery struct{ *sql.Stmt }

func (p preparedQuery) QueryContext(ctx context.Context, _ string, args ...any) (*sql.Rows, error) {
	return p.Stmt.QueryContext(ctx, args...)
}

// read returns a query's values as its driver delivers them.
func read(ctx context.Context, q querier, query string, args ...any) (all [][]any, err error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	targets := make([]any, len(columns))
	for rows.Next() {
		row := make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// column returns the first value of each row.
func column(t *testing.T, q querier, query string, args ...any) (values []string) {
	t.Helper()
	rows, err := read(t.Context(), q, query, args...)
	check(t, err)
	for _, row := range rows {
		values = append(values, cell(row[0]))
	}
	return values
}

func cell(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case []byte:
		return string(v)
	case float64:
		if v == 0 {
			return "0" // To a Go program -0 is 0. Casts to text still show the sign.
		}
	case time.Time:
		return v.UTC().Format("2006-01-02 15:04:05.999999999")
	}
	return fmt.Sprint(value)
}

// answer is a statement's rows as text, or its error.
type answer struct {
	rows []string
	err  error
}

func ask(ctx context.Context, q querier, s statement) answer {
	all, err := read(ctx, q, s.text, s.args...)
	a := answer{err: err}
	for _, row := range all {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = cell(value)
		}
		a.rows = append(a.rows, strings.Join(cells, "|"))
	}
	if !s.ordered {
		slices.Sort(a.rows)
	}
	return a
}

func (a answer) equals(b answer) bool {
	return a.err == nil && b.err == nil && slices.Equal(a.rows, b.rows)
}

// apartFrom shows the rows of a that b lacks, or all if only their order differs.
func (a answer) apartFrom(b answer) string {
	if a.err != nil {
		return "error " + strconv.Quote(a.err.Error())
	}
	rows := slices.DeleteFunc(slices.Clone(a.rows), func(row string) bool { return slices.Contains(b.rows, row) })
	if len(rows) == 0 {
		rows = a.rows
	}
	return fmt.Sprintf("%.80q of %d rows", rows[:min(len(rows), 12)], len(a.rows))
}

func open(t *testing.T, driver, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func exec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatalf("%v: %.500s", err, statement)
		}
	}
}
