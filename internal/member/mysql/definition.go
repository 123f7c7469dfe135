package mysql

import (
	"context"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// showCreate returns a table's definition. It is empty for a view, and for a table
// that is missing or of which we may not see all.
func showCreate(ctx context.Context, q member.Querier, table string) (string, error) {
	rows, err := q.QueryContext(ctx, "SHOW CREATE TABLE "+table)
	if isRefusal(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var name, definition string
	// A view's row has more columns.
	if !rows.Next() || rows.Scan(&name, &definition) != nil {
		return "", rows.Err()
	}
	return definition, nil
}

// jsonCheck finds the line of a column that MariaDB takes for JSON.
var jsonCheck = regexp.MustCompile("(?m)^  [`\"].* CHECK \\((?:.* and )?json_valid\\([`\"](.+?)[`\"]\\)(?: and .*)?\\)")

// describeDefinition adds to t what only its definition tells.
func describeDefinition(t *schema.Table, definition string, s settings) {
	t.Partial = definition == "" && !t.View
	if !s.mariaDB() {
		return
	}
	documents := map[string]bool{}
	for _, match := range jsonCheck.FindAllStringSubmatch(definition, -1) {
		documents[strings.ReplaceAll(match[1], "``", "`")] = true
	}
	for i := range t.Columns {
		switch c := &t.Columns[i]; {
		case c.Type.Kind == value.Text && documents[c.Name]:
			c.Type.Quirks |= value.Document
		case definition == "" && c.Type.Name == "longtext" && c.Family == "utf8mb4_bin":
			c.Type.Quirks |= value.MaybeDocument
		}
	}
}

// addPeriod adds the columns that a system-versioned table has unless it names its own.
func addPeriod(t *schema.Table, definition string, s settings) {
	if definition == "" || strings.Contains(definition, "\n  PERIOD FOR SYSTEM_TIME") {
		return
	}
	for _, name := range []string{"row_start", "row_end"} {
		row := columnRow{extra: "STORED GENERATED, INVISIBLE", fraction: 6}
		row.Name, row.Type.Name, row.NotNull = name, "timestamp", true
		t.Columns = append(t.Columns, row.column(s))
		row.describeDefault(&t.Writing)
	}
}
