package sweep

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/lib/pq"
)

type verdict string

const (
	equal     verdict = "equal"
	refused   verdict = "refused"
	liveOnly  verdict = "refused but for the live plan"
	bothFail  verdict = "errors on both sides"
	excepted  verdict = "in code-point order"
	extension verdict = "documented extensions"
	serverBug verdict = "where the server contradicts itself"
	wrong     verdict = "wrong"
)

// extensions are the documented forms that have an answer although the server has
// none, by the name of the type and the server's error. They stand in for what other
// members lack: MySQL's booleans are integers, its UUIDs and JSON are text, and
// SQLite's integers are all bigints.
var extensions = []struct{ typeName, failure *regexp.Regexp }{
	{regexp.MustCompile(`^(boolean|smallint|integer|bigint)$`), regexp.MustCompile(`boolean|flag|bool_or|"true"`)},
	{regexp.MustCompile(`^uuid$`), regexp.MustCompile(`uuid.*(does not exist|cannot be matched|text)|does not exist.*uuid`)},
	{regexp.MustCompile(`^(bytea|jsonb)$`), regexp.MustCompile(`function (min|max)`)},
	// An enum meets another member's text or enum as text.
	{regexp.MustCompile(`^(level|other\.text|other\.int4)$`), regexp.MustCompile(`and text cannot be matched|[^:] [=>] text|grade = grade`)},
	{regexp.MustCompile(`^date$`), regexp.MustCompile(`date \+ (bigint|unknown)`)},
	{regexp.MustCompile(`^json$`), regexp.MustCompile(`json (@>|\?) |jsonb_typeof`)},
}

// serverBugs are answers of a server that are at odds with its own comparisons of the
// same values. Ours follow those comparisons, which the other forms check.
var serverBugs = []struct {
	server            string
	declaration, form *regexp.Regexp
}{
	// It pads such a CHAR to sort it, and not to compare it.
	{"mariadb", regexp.MustCompile(`^char\(\d+\) collate \w+_nopad_bin$`), regexp.MustCompile(`^order \{v\}|ORDER BY \{v\}`)},
	// It puts all values in one group.
	{"mariadb", regexp.MustCompile(`^tinyblob$`), regexp.MustCompile(`GROUP BY CASE`)},
	// It counts 0 and 1<<63 as one.
	{"mysql", regexp.MustCompile(`^bit\(64\)$`), regexp.MustCompile(`count\(DISTINCT`)},
	// It sorts a zero TIMESTAMP as NULL, and selects it as zero.
	{"mysql", regexp.MustCompile(`^timestamp null default null$`), regexp.MustCompile(`^order coalesce`)},
}

func (tr trial) meetsServerBug() bool {
	for _, bug := range serverBugs {
		if bug.server == tr.table.server.name && bug.declaration.MatchString(tr.declaration) && bug.form.MatchString(tr.String()) {
			return true
		}
	}
	return false
}

var (
	refusalWords = regexp.MustCompile(`(?i)not supported|unsupported|cannot|does not exist|can only|refuse|no meaning|only if`)
	// namesCause finds a cause by a name that we have for it, such as bytea for a blob.
	namesCause   = regexp.MustCompile(`\b(type|collation|character set|function|operator) \S|subtract infinite dates`)
	leftToMember = regexp.MustCompile(`only a member can compute|no member can compute it: a query on snapshots`)
	strayError   = regexp.MustCompile(`member \w+: .*(cannot read .* as |invalid input|out of range)`)
	// valueError is our answer to a value that MySQL would clip or take for NULL, with a warning.
	valueError = regexp.MustCompile(`(invalid input syntax|out of range) for type \w+|\w+ out of range|numeric field overflow|computing with the date|(?i:incorrect date(time)? value)`)
	// operations finds a form's functions, operators and keywords.
	operations = regexp.MustCompile(`[a-z_][a-z0-9_]{2,}|[-+*/%<>=~^@|&?]+`)
	scaffold   = regexp.MustCompile(`\{\$?[a-z]+\}|\b(select|from|where|as|[tous]\.\w+)\b`)
)

// judge compares our answer to one of a trial's texts with the member's.
func (r *run) judge(tr trial, text string, got, want answer) verdict {
	switch {
	case got.err != nil && want.err != nil:
		return bothFail
	case got.err != nil && leftToMember.MatchString(got.err.Error()):
		return liveOnly
	case got.err != nil && tr.isRefusal(got.err):
		return refused
	case got.err != nil:
		return wrong
	case want.err != nil && tr.isExtension(want.err):
		return extension
	case tr.stray && !r.sparesStray(tr, text, got):
		return wrong
	case got.equals(want) || r.picks(tr, got, reading{alone: true}):
		return equal
	case want.err == nil && tr.table.server.dialect == "mysql" && got.equals(r.prepared(tr.fill(text, reading{alone: true}))):
		return equal
	case want.err == nil && tr.meetsServerBug():
		return serverBug
	case want.err != nil || tr.byCodePoint == "" || !ordering.MatchString(tr.String()):
		return wrong
	}
	sorted := reading{alone: true, byCodePoint: true}
	if got.equals(r.oracle(tr.fill(text, sorted))) || r.picks(tr, got, sorted) {
		return excepted
	}
	return wrong
}

// prepared asks in MySQL's binary protocol, which does not round a FLOAT to six digits.
func (r *run) prepared(s statement) answer {
	stmt, err := r.server.db.PrepareContext(r.t.Context(), s.text)
	check(r.t, err)
	defer stmt.Close()
	return ask(r.t.Context(), preparedQuery{stmt}, s)
}

// picks reports whether got is one of several values that are equal, but print differently.
func (r *run) picks(tr trial, got answer, how reading) bool {
	return tr.choices != "" && len(got.rows) == 1 && slices.Contains(r.oracle(tr.fill(tr.choices, how)).rows, got.rows[0])
}

// sparesStray reports whether got owes nothing to SQLite's order of storage
// classes, by which any text is greater than any number.
func (r *run) sparesStray(tr trial, text string, got answer) bool {
	if !ordering.MatchString(tr.String()) || class(tr.read[0]) == class(tr.read[1]) {
		return true
	}
	return got.equals(r.oracle(tr.fill(text, reading{alone: true, withoutStray: true})))
}

// class is SQLite's storage class of a value, with integers and reals as one.
func class(v any) reflect.Type {
	if _, ok := v.(int64); ok {
		v = 0.0
	}
	return reflect.TypeOf(v)
}

// convertsStray reports whether the first sample is of another storage class than
// the rest, and yet is read: a number as a time, text as bytes, or 7 as true. SQLite compares it
// as it is stored, and so is no oracle for it.
func (r *run) convertsStray(sub *subject) bool {
	if !sub.stray || class(sub.read[0]) == class(sub.read[1]) && !strings.HasPrefix(sub.declaration, "boolean") || strings.Contains(sub.declaration, "untyped") {
		return false
	}
	_, err := read(r.t.Context(), r.mediator, "SELECT "+sub.v+" FROM db."+sub.table.name+" WHERE id = 1")
	return err == nil
}

func (tr trial) isExtension(err error) bool {
	for _, e := range extensions {
		if e.failure.MatchString(err.Error()) && slices.ContainsFunc(tr.names, e.typeName.MatchString) {
			return true
		}
	}
	return false
}

// isRefusal reports whether err is our own, and names the type, its collation or
// something that the form does.
func (tr trial) isRefusal(err error) bool {
	_, fromPostgres := errors.AsType[*pq.Error](err)
	_, fromMySQL := errors.AsType[*mysql.MySQLError](err)
	message := strings.ToLower(err.Error())
	if tr.stray && strayError.MatchString(message) {
		return true
	}
	if tr.table.server.dialect == "mysql" && !fromMySQL && valueError.MatchString(message) {
		return true
	}
	if fromPostgres || fromMySQL || !refusalWords.MatchString(message) {
		return false
	}
	names := slices.Concat(tr.names, word.FindAllString(strings.ToLower(tr.declaration), -1),
		operations.FindAllString(scaffold.ReplaceAllString(strings.ToLower(tr.text), " "), -1))
	return namesCause.MatchString(message) || slices.ContainsFunc(names, func(name string) bool { return strings.Contains(message, strings.ToLower(name)) })
}

// isAboutValues reports whether a server's error may be due to some rows only.
func isAboutValues(err error) bool {
	if e, ok := errors.AsType[*pq.Error](err); ok {
		return e.Code.Class() != "42" && e.Position == "" && !strings.Contains(e.Where, "parameter")
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return string(e.SQLState[:2]) == "22"
	}
	return false
}
