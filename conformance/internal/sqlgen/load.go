package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// mysqlSession admits zero dates, and reads instants in UTC.
const mysqlSession = "SET sql_mode = '', time_zone = '+00:00'; "

// Oracle returns the script that makes the table, with its final rows, in a
// database of the dialect. It has no key or index, which keeps its plans plain.
func (t *Table) Oracle(dialect Engine) string {
	columns := each(t.fields, func(f field) string {
		if dialect == MySQL && f.typ == text {
			return f.name + " " + f.mysql + codePoints
		}
		return f.name + " " + f.on(dialect)
	})
	script := fmt.Sprintf("CREATE TABLE %s (%s);", t.Name, list(columns))
	for _, row := range t.rows {
		var values []string
		for i, f := range t.fields {
			values = append(values, f.typ.literal(dialect, row[i]))
		}
		script += t.insert(values)
	}
	if dialect == Postgres {
		script += "\nANALYZE " + t.Name + ";"
	}
	return script
}

// Create returns the script that makes the table in its member, with rows that
// Change has yet to correct.
func (t *Table) Create() string {
	columns := each(t.fields, func(f field) string {
		column := f.name + " " + f.on(t.Member.Engine) + f.collation
		if f.notNull {
			return column + " NOT NULL"
		}
		return column + " NULL"
	})
	if t.key > 0 {
		columns = append(columns, "PRIMARY KEY ("+list(each(t.fields[:t.key], func(f field) string { return f.name }))+")")
	}
	script := fmt.Sprintf("%sCREATE TABLE %s (%s);", t.session(), t.Name, list(columns))
	for _, name := range t.indexed {
		script += fmt.Sprintf("\nCREATE INDEX %s_%s ON %[1]s (%[2]s);", t.Name, name)
	}
	for _, row := range t.early {
		script += t.insert(t.stored(row))
	}
	if t.analyzed {
		script += "\nANALYZE " + map[Engine]string{MySQL: "TABLE "}[t.Member.Engine] + t.Name + ";"
	}
	return script
}

// Change returns the script that gives the member's table its final rows, so
// that join indexes hold both loaded and captured ones. It may be empty.
func (t *Table) Change() (script string) {
	find := func(rows [][]string, row []string) int {
		return slices.IndexFunc(rows, func(other []string) bool { return slices.Equal(other[:t.key], row[:t.key]) })
	}
	for _, row := range t.early {
		settings := t.stored(row)
		where := strings.Join(t.equate(settings)[:t.key], " AND ")
		if at := find(t.rows, row); at < 0 {
			script += fmt.Sprintf("\nDELETE FROM %s WHERE %s;", t.Name, where)
		} else if t.key > 0 && !slices.Equal(row, t.rows[at]) {
			script += fmt.Sprintf("\nUPDATE %s SET %s WHERE %s;", t.Name, list(t.equate(t.stored(t.rows[at]))[t.key:]), where)
		}
	}
	for _, row := range t.rows {
		if find(t.early, row) < 0 {
			script += t.insert(t.stored(row))
		}
	}
	if script == "" {
		return ""
	}
	return t.session() + script
}

func (t *Table) session() string {
	if t.Member.Engine == MySQL {
		return mysqlSession
	}
	return ""
}

func (t *Table) insert(values []string) string {
	return fmt.Sprintf("\nINSERT INTO %s VALUES (%s);", t.Name, list(values))
}

func (t *Table) equate(values []string) (equations []string) {
	for i, f := range t.fields {
		equations = append(equations, f.name+" = "+values[i])
	}
	return equations
}

// stored writes a row for the member. About half of the rows spell their dates
// in another way that means the same.
func (t *Table) stored(row []string) (values []string) {
	e, odd := t.Member.Engine, len(strings.Join(row, ""))%2 == 1
	for i, f := range t.fields {
		value := row[i]
		switch calendar := f.typ == date || f.typ == stamp; {
		case odd && calendar && e == MySQL && value == null && t.zeroIsNull:
			value = "0000-00-00"
		case odd && calendar && e == SQLite:
			value = strings.Replace(value, " ", "T", 1)
		}
		values = append(values, f.typ.literal(e, value))
	}
	return values
}

func list(items []string) string { return strings.Join(items, ", ") }
