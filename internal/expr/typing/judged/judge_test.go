package judged

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// judge compares our answers with a server's.
type judge struct {
	dialect syntax.Dialect
	db      *sql.DB
	// mayAnswer matches the server's errors for what we allow on purpose.
	mayAnswer *regexp.Regexp
	// mayRefuse matches our errors for what the server can do and we do not.
	mayRefuse *regexp.Regexp
	// newer is set for a later PostgreSQL than the dialect follows.
	newer bool
}

// outcome is an answer in a form that can be compared, or an error.
type outcome struct {
	text, typ string
	err       error
}

func (o outcome) String() string {
	if o.err != nil {
		return "error: " + o.err.Error()
	}
	return fmt.Sprintf("%.80q %s", o.text, o.typ)
}

// slotNames also matches strings, so that the letters in them are left alone.
var slotNames = regexp.MustCompile(`'[^']*'|\b[abc]\b`)

// cross tries each template, which names its operands a, b and c, with every
// combination of operands.
func (j judge) cross(t *testing.T, templates string, operands ...[]string) {
	t.Helper()
	parsed := map[string]syntax.Expr{}
	for _, list := range operands {
		for _, text := range list {
			parsed[text] = parseExpr(t, j.dialect, text)
		}
	}
	for template := range strings.SplitSeq(templates, ";") {
		tree, failures, agreed := parseExpr(t, j.dialect, template), 0, 0
		for _, choice := range combinations(operands) {
			text := slotNames.ReplaceAllStringFunc(template, func(slot string) string {
				if len(slot) > 1 {
					return slot
				}
				return "(" + choice[slot[0]-'a'] + ")"
			})
			theirs := j.ask(text)
			for _, asColumns := range []bool{false, true} {
				ours := j.compute(t, tree, parsed, choice, asColumns)
				agreed += kernel.OneIf(ours.err == nil && theirs.err == nil)
				if !j.agree(ours, theirs, template) && (!j.newer || !changedSince15(text, ours, theirs)) {
					if failures++; failures <= 6 {
						ours, theirs := whereTheyPart(ours, theirs)
						t.Errorf("%s (columns: %t)\n\tours   %s\n\ttheirs %s", abridged(text), asColumns, ours, theirs)
					}
					break
				}
			}
		}
		if agreed == 0 {
			t.Errorf("%s never has an answer", template)
		}
	}
}

func combinations(lists [][]string) [][]string {
	if len(lists) == 0 {
		return [][]string{nil}
	}
	var out [][]string
	for _, first := range lists[0] {
		for _, rest := range combinations(lists[1:]) {
			out = append(out, append([]string{first}, rest...))
		}
	}
	return out
}

var transcendental = regexp.MustCompile(`\b(exp|ln|log|log2|log10|pow|power|a?sin[hd]?|a?cos[hd]?|a?tan2?[hd]?|cotd?|cbrt)\(|\^`)

func (j judge) agree(ours, theirs outcome, template string) bool {
	switch {
	case ours.err != nil:
		return theirs.err != nil || j.mayRefuse.MatchString(ours.err.Error())
	case theirs.err != nil:
		return j.mayAnswer.MatchString(theirs.err.Error())
	case ours.typ != theirs.typ:
		return false
	case ours.text != theirs.text && transcendental.MatchString(template) && (ours.typ == "FLOAT8" || j.dialect == syntax.MySQL):
		// Mathematical libraries differ in the last bits.
		x, xErr := strconv.ParseFloat(ours.text, 64)
		y, yErr := strconv.ParseFloat(theirs.text, 64)
		return xErr == nil && yErr == nil && math.Abs(x-y) <= 1e-14*math.Abs(y)
	}
	return ours.text == theirs.text
}

func (j judge) ask(text string, args ...any) outcome {
	rows, err := j.db.Query("SELECT "+text, args...)
	if err != nil {
		return outcome{err: err}
	}
	defer rows.Close()
	var got any
	types, err := rows.ColumnTypes()
	if err == nil && rows.Next() {
		err = rows.Scan(&got)
	}
	if err == nil {
		err = rows.Err()
	}
	if err != nil {
		return outcome{err: err}
	}
	return j.outcome(got, types[0].DatabaseTypeName())
}

func (j judge) outcome(v driver.Value, typ string) outcome {
	if typ == "VARCHAR" || typ == "BPCHAR" {
		typ = "TEXT"
	}
	if j.dialect == syntax.MySQL {
		typ = ""
	}
	switch v := v.(type) {
	case []byte:
		if j.dialect == syntax.MySQL && string(v) == "-0.0" {
			v = v[1:] // MariaDB's remainder can be a negative zero.
		}
		return outcome{text: string(v), typ: typ}
	case time.Time:
		return outcome{text: v.UTC().Format("2006-01-02 15:04:05.999999"), typ: typ}
	case float64:
		if j.dialect == syntax.MySQL && v == 0 {
			return outcome{text: "0"}
		}
	}
	return outcome{text: fmt.Sprint(v), typ: typ}
}

// compute evaluates a template. As columns, the operands are read from the
// last row of a batch whose other row is NULL, so that the vector code runs.
func (j judge) compute(t *testing.T, tree syntax.Expr, parsed map[string]syntax.Expr, choice []string, asColumns bool) outcome {
	b := binder{Builder: typing.Builder{Dialect: j.dialect}, names: map[string]*expr.Expr{}}
	batch := &value.Batch{N: 2}
	for i, text := range choice {
		e, err := b.bind(parsed[text])
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if asColumns && e.Op == expr.OpConst && !e.Type.Untyped && e.Type.Kind != value.Null && (j.dialect == syntax.Postgres || e.Type.Kind != value.Text) {
			column := value.NewVector(e.Type.Kind, 2)
			column.AppendNull()
			column.Append(e.Value)
			e, batch.Cols = expr.Column(len(batch.Cols), e.Type), append(batch.Cols, column)
		}
		b.names[string(rune('a'+i))] = e
	}
	e, err := b.settled(tree)
	if err != nil {
		return outcome{err: err}
	}
	return j.evaluate(t, e, &expr.Env{}, batch)
}

func (j judge) evaluate(t *testing.T, e *expr.Expr, env *expr.Env, batch *value.Batch) outcome {
	v, err := e.Eval(env, batch)
	if err != nil {
		return outcome{err: err}
	}
	if v.Kind != e.Type.Kind || v.Len() != batch.N {
		t.Errorf("%s gave %d values of kind %s", e.Key(), v.Len(), v.Kind)
	}
	got := value.ToDriver(e.Type, v, batch.N-1)
	if x := v.Get(batch.N - 1); (x.Kind == value.Time || x.Kind == value.Date) && j.dialect == syntax.MySQL {
		got = x.String()
	}
	return j.outcome(got, e.Type.DatabaseName())
}

// crossArguments tries each template, which has one placeholder, with each argument.
func (j judge) crossArguments(t *testing.T, templates string, args ...driver.Value) {
	t.Helper()
	for template := range strings.SplitSeq(templates, ";") {
		for _, arg := range args {
			v, hint, err := value.FromDriver(arg)
			if err != nil {
				t.Fatal(err)
			}
			e, err := binder{Builder: typing.Builder{Dialect: j.dialect}, args: []value.Type{hint}}.settled(parseExpr(t, j.dialect, template))
			ours := outcome{err: err}
			if err == nil {
				ours = j.evaluate(t, e, &expr.Env{Args: []value.Value{v}}, &value.Batch{N: 1})
			}
			if theirs := j.ask(template, arg); !j.agree(ours, theirs, template) {
				t.Errorf("%s with %#v\n\tours   %s\n\ttheirs %s", template, arg, ours, theirs)
			}
		}
	}
}

func list(items string) []string { return strings.Split(items, "; ") }

// quoted makes a string literal of each item.
func (j judge) quoted(items ...string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		if j.dialect == syntax.MySQL {
			item = strings.ReplaceAll(item, `\`, `\\`)
		}
		out[i] = "'" + strings.ReplaceAll(item, "'", "''") + "'"
	}
	return out
}

// refusing is j, but excuses only our errors that match a pattern.
func (j judge) refusing(pattern string) judge {
	j.mayRefuse = regexp.MustCompile(pattern)
	return j
}

func abridged(text string) string {
	if len(text) > 300 {
		return fmt.Sprintf("%q ... %q", text[:20], text[len(text)-60:])
	}
	return text
}

// whereTheyPart drops a long beginning that two answers share.
func whereTheyPart(x, y outcome) (x2, y2 outcome) {
	for len(x.text) > 40 && strings.HasPrefix(y.text, x.text[:40]) {
		x.text, y.text = x.text[20:], y.text[20:]
	}
	return x, y
}
