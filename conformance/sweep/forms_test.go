package sweep

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"
)

// form is a line of a file of forms, which explains its parts.
type form struct {
	kind, text, choices string
}

func (f form) String() string { return f.kind + " " + f.text }

func readForms(t *testing.T, name string) (forms []form) {
	for _, line := range lines(t, name) {
		var f form
		f.kind, line, _ = strings.Cut(line, " ")
		f.text, f.choices, _ = strings.Cut(line, " ?? ")
		forms = append(forms, f)
	}
	return forms
}

var (
	word      = regexp.MustCompile(`[a-z_][a-z0-9_]*`)
	slot      = regexp.MustCompile(`\{\$?[a-z]+\}`)
	ownTables = regexp.MustCompile(`\{(t|twin|one)\}`)
	perSample = regexp.MustCompile(`\{(a|\$a|\$read|\$list)\}`)
	// ordering finds the forms whose answers depend on the order of text.
	ordering = regexp.MustCompile(`^order|ORDER BY \{v\}| [<>]=? |BETWEEN|(min|max|least|greatest|strcmp)\(\{v\}`)
)

var fixedArguments = map[string]any{
	"{$int}": int64(1), "{$float}": 1.5, "{$bool}": true, "{$bytes}": []byte("a"), "{$nil}": nil,
	"{$time}": time.Date(2024, 3, 1, 2, 0, 0, 0, time.FixedZone("", 2*60*60)),
}

// statement is ready to send.
type statement struct {
	text    string
	args    []any
	ordered bool
}

// trial is a form with a type and one of its samples.
type trial struct {
	form
	*subject
	sample int
	// row, unless it is 0, is the only row that the statement reads.
	row int
}

// reading says where a statement finds its tables, and how it reads them.
type reading struct {
	// alone finds them all in the member.
	alone bool
	// byCodePoint sorts text so, and withoutStray hides the first row.
	byCodePoint, withoutStray bool
}

// texts gives the queries that stand for the form. A condition that is selected
// cannot be handed to the member.
func (tr trial) texts() []string {
	switch tr.kind {
	case "where":
		return []string{"SELECT t.id {from} WHERE " + tr.text, "SELECT t.id, CASE WHEN (" + tr.text + ") OR o.zero = 1 THEN 1 WHEN NOT (" + tr.text + ") THEN 0 END {from}"}
	case "value":
		return []string{"SELECT t.id, " + tr.text + " {from}"}
	case "order":
		return []string{"SELECT t.id {from} ORDER BY " + tr.text + ", t.id"}
	}
	return []string{tr.text}
}

// deletions gives one DELETE whose condition the member may get, and one where it cannot.
func (tr trial) deletions() []string {
	prefix := "DELETE FROM {t} t USING {one} o WHERE {on} AND "
	if tr.table.server.dialect == "mysql" {
		prefix = "DELETE t {from} WHERE "
	}
	return []string{prefix + "(" + tr.text + ")", prefix + "((" + tr.text + ") OR o.zero = 1)"}
}

// fill makes a statement of one of the trial's texts.
func (tr trial) fill(text string, r reading) statement {
	s := statement{ordered: tr.kind == "order"}
	on := "o.id = t.k"
	if tr.row > 0 {
		on += " AND t.id = " + strconv.Itoa(tr.row)
	}
	table, twin, one := "db."+tr.table.name, "twin."+tr.table.name, "away.one"
	if r.alone {
		table, twin, one = tr.table.name, tr.table.name, "one"
	}
	if r.withoutStray {
		table = fmt.Sprintf("(SELECT * FROM %s WHERE id > 1)", table)
		twin = table
	}
	columnFormat := "%s"
	if r.byCodePoint {
		columnFormat = tr.byCodePoint
	}
	a, b := tr.samples[tr.sample], tr.samples[(tr.sample+1)%len(tr.samples)]
	typeName, _, _ := strings.Cut(tr.declaration, " COLLATE")
	texts := map[string]string{
		"{v}": fmt.Sprintf(columnFormat, "t."+tr.v), "{w}": fmt.Sprintf(columnFormat, "t."+tr.w), "{column}": tr.v, "{type}": typeName,
		"{a}": a, "{b}": b, "{t}": table, "{twin}": twin, "{one}": one, "{on}": on, "{from}": "FROM " + table + " t JOIN " + one + " o ON " + on,
	}
	s.text = slot.ReplaceAllStringFunc(text, func(name string) string {
		if text, ok := texts[name]; ok {
			return text
		}
		switch name {
		case "{$a}":
			s.args = append(s.args, unquote(a))
		case "{$list}":
			s.args = append(s.args, pq.StringArray{unquote(a), unquote(b)})
		case "{$read}":
			s.args = append(s.args, tr.read[tr.sample])
		default:
			s.args = append(s.args, fixedArguments[name])
		}
		if tr.table.server.dialect == "mysql" {
			return "?"
		}
		return "$" + strconv.Itoa(len(s.args))
	})
	return s
}
