package mysqltrigger

import (
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member/mysql"
)

// entrySQL writes the entry of the log's row l, with only the wanted columns. The entry is NULL if
// the row has no images, or if it is longer than max_allowed_packet. Images of more than most bytes
// give BacklogEntry, unless most is 0.
func entrySQL(wants []capture.Want, most int) string {
	sql := "CASE l.tag WHEN '' THEN ''"
	for _, w := range wants {
		if w.Unread {
			continue
		}
		entry := "CONCAT(l.tag, " + lettersAndImages(w) + ")"
		if most > 0 {
			entry = fmt.Sprintf("IF(LENGTH(l.images) > %d, '%s', %s)", most, trigger.BacklogEntry, entry)
		}
		sql += " WHEN " + mysql.InlineText(w.Tag) + " THEN " + entry
	}
	return sql + " ELSE '' END"
}

func lettersAndImages(w capture.Want) string {
	const whole = "CONCAT(l.op, l.images)"
	if w.Columns == nil {
		return whole
	}
	first, second := fieldsSQL("l.images", w.Columns), fieldsSQL("SUBSTRING_INDEX(l.images, ';', -1)", w.Columns)
	sql := fmt.Sprintf("CASE WHEN l.op = 'U' THEN IF(%[1]s = %[2]s, '=', CONCAT('U', %[1]s, ';', %[2]s)) WHEN l.op IN ('I', 'D') THEN CONCAT(l.op, %[1]s)", first, second)
	if len(w.Ancestors) > 0 {
		sql += fmt.Sprintf(" WHEN l.op = '%c' THEN CONCAT(l.op, SUBSTRING_INDEX(l.images, ':', 1), ':', %s, IF(LOCATE(';', l.images) IN (0, LENGTH(l.images)), '', CONCAT(';', %s)))",
			proposed, fieldsSQL("SUBSTRING(l.images, LOCATE(':', l.images) + 1)", w.Columns), second)
	}
	return sql + " ELSE " + whole + " END"
}

// fieldsSQL cuts some fields out of an image, a run of neighbours at a time.
func fieldsSQL(image string, columns []int) string {
	var runs []string
	for start, end := 0, 1; start < len(columns); start, end = end, end+1 {
		for end < len(columns) && columns[end] == columns[end-1]+1 {
			end++
		}
		run := fmt.Sprintf("SUBSTRING_INDEX(%s, ',', %d)", image, columns[end-1]+1)
		if columns[start] > 0 {
			run = fmt.Sprintf("SUBSTRING_INDEX(%s, ',', %d)", run, start-end)
		}
		runs = append(runs, run)
	}
	return "CONCAT(" + strings.Join(runs, ", ',', ") + ", ',')"
}
