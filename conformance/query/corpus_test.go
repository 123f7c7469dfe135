package query

import (
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// The files of testdata/corpus hold what ORMs send, and everyday SQL. Each statement
// must do what it does on one server with all the tables, unless its comments say:
//
//	-- args: a JSON array
//	-- invalid: why that server rejects it
//	-- runs if crm is foreign: why it runs all the same
//	-- refused: a pattern of the error
//	-- refused if crm is foreign: the same, for that spread alone
func TestCorpus(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, tables string
		dialect      *harness.Kind
	}{
		{"gorm-postgres", "gorm", harness.Postgres}, {"gorm-mysql", "gorm", harness.MySQL}, {"bun-postgres", "bun", harness.Postgres},
		{"sqlx-postgres", "sqlx", harness.Postgres}, {"sqlx-mysql", "sqlx", harness.MySQL},
		{"everyday-numbers", "numbers", harness.Postgres}, {"everyday-text", "text", harness.Postgres},
		{"everyday-flags", "flags", harness.Postgres}, {"everyday-arrays", "arrays", harness.Postgres}, {"everyday-dates", "dates", harness.Postgres},
	} {
		t.Run(c.file, func(t *testing.T) {
			t.Parallel()
			entries := readCorpus(t, c.file)
			fixture.ForSpreads(t, c.dialect, func(t *testing.T, s fixture.Spread) {
				r := replay{Spread: s, oracle: harness.NewMember(t, "oracle", c.dialect)}
				r.oracle.DB = r.oracle.Oracle(t).On.(*sql.DB)
				r.define(t, entries)
				r.load(t, "corpus/tables/"+c.tables+".sql")
				for _, e := range entries {
					if !e.defines() {
						r.compare(t, e)
					}
				}
			})
		})
	}
}

// entry is a statement with the notes in its comments.
type entry struct {
	text  string
	notes map[string]string
}

func readCorpus(t *testing.T, file string) (entries []entry) {
	for _, s := range harness.ReadStatements(t, "corpus/"+file+".sql") {
		e := entry{text: s.Text, notes: map[string]string{}}
		for note := s.Name; note != ""; {
			key, text, _ := strings.Cut(note, ": ")
			e.notes[key], note = text, ""
			if rest, ok := strings.CutPrefix(e.text, "-- "); ok {
				note, e.text, _ = strings.Cut(rest, "\n")
			}
		}
		entries = append(entries, e)
	}
	return entries
}

func (e entry) defines() bool { return strings.HasPrefix(e.text, "CREATE") }

var (
	changesOrLocks = regexp.MustCompile(`(?i)\b(insert|update|delete|truncate|savepoint)\b`)
	givesRows      = regexp.MustCompile(`(?i)^\(?select|\breturning\b|^with.*\) select`)
	endsSavepoint  = regexp.MustCompile(`^(?:ROLLBACK TO|RELEASE) (SAVEPOINT \w+)`)
	memberPrefix   = regexp.MustCompile("[\"`]?\\b(crm|shop)[\"`]?\\.(public\\.)?")
	generatedID    = regexp.MustCompile(`^1\d\d\d\b`)
	// The tables and the arguments hold no time after 2024.
	recentTime = regexp.MustCompile(`\b20(2[5-9]|[3-9]\d)-[-\d :.]+`)
)

// args decodes the arguments. Those of catalog queries name home's database and schema.
func (e entry) args(t *testing.T, home harness.Member) (args []any) {
	if e.notes["args"] == "" {
		return nil
	}
	schema := map[*harness.Kind]string{harness.Postgres: "public", harness.MySQL: home.Name}[home.Kind]
	harness.Check(t, json.Unmarshal([]byte(strings.NewReplacer("{database}", home.Name, "{schema}", schema).Replace(e.notes["args"])), &args))
	for i, arg := range args {
		switch v := arg.(type) {
		case float64:
			if v == float64(int64(v)) {
				args[i] = int64(v)
			}
		case []any:
			args[i] = pq.Array(v)
		case string:
			if at, err := time.Parse(time.RFC3339, v); err == nil {
				args[i] = at
			} else if digits, ok := strings.CutPrefix(v, "0x"); ok {
				args[i], err = hex.DecodeString(digits)
				harness.Check(t, err)
			}
		}
	}
	return args
}

// replay runs entries on a mediator and on its oracle.
type replay struct {
	fixture.Spread
	oracle harness.Member
	tables []string
}

func (r *replay) refusal(e entry) string {
	return e.notes["refused"] + e.notes["refused if "+r.Foreign.Alias+" is foreign"]
}

// define runs the DDL on the empty members, and then drops what it made.
func (r *replay) define(t *testing.T, entries []entry) {
	var made []string
	for _, e := range entries {
		switch {
		case !e.defines():
		case r.refusal(e) != "":
			r.Refuses(t, e.text, r.refusal(e))
		default:
			if _, err := r.TryExec(t.Context(), e.text); err != nil {
				t.Errorf("%s\n%v", e.text, err)
			} else if name := createdTable.FindStringSubmatch(memberPrefix.ReplaceAllString(e.text, "")); name != nil {
				made = append(made, name[1])
			}
		}
	}
	for _, table := range slices.Backward(made) {
		r.Native.Exec(t, "DROP TABLE "+table)
	}
}

var createdTable = regexp.MustCompile(`^CREATE TABLE (?:IF NOT EXISTS )?(\S+)`)

func (r *replay) load(t *testing.T, path string) {
	// The tables may now be in other members than the DDL chose.
	r.Spread = r.Reopen(t, "")
	r.tables = fixture.LoadSpread(t, path, r.Member)
	fixture.LoadSpread(t, path, func(string) harness.Member { return r.oracle })
	for _, m := range []harness.Member{r.Native, r.oracle} {
		// The catalog queries ask about this table.
		m.Exec(t, "CREATE TABLE notes (id integer PRIMARY KEY, body varchar(9) UNIQUE)")
	}
}

func (r *replay) compare(t *testing.T, e entry) {
	if r.Dialect == harness.MySQL && strings.Contains(e.text, "RETURNING") && !isMariaDB(t, r.oracle) {
		return
	}
	got, err := r.effect(t, r.DB, r.Native, e)
	if pattern := r.refusal(e); pattern != "" {
		harness.ExpectError(t, e.text, err, pattern)
		return
	}
	alone := entry{memberPrefix.ReplaceAllString(e.text, ""), e.notes}
	want, oracleErr := r.effect(t, r.oracle.DB, r.oracle, alone)
	switch {
	case (oracleErr != nil) != (e.notes["invalid"] != ""):
		t.Errorf("%s\nthe oracle's error is %v", e.text, oracleErr)
	case e.notes["runs if "+r.Foreign.Alias+" is foreign"] != "":
		if err != nil {
			t.Errorf("%s\n%v", e.text, err)
		}
	case (err != nil) != (oracleErr != nil):
		t.Errorf("%s\nerror %v, and the oracle's is %v", e.text, err, oracleErr)
	default:
		if diff := harness.DiffRows(got, want, true); diff != "" {
			t.Errorf("%s\n%s", e.text, diff)
		}
	}
}

func isMariaDB(t *testing.T, m harness.Member) bool {
	return strings.Contains(m.Direct().Query(t, "SELECT version()").Rows[0], "MariaDB")
}

// effect describes what a statement gives, and what it leaves in the tables. It
// then undoes the statement.
func (r *replay) effect(t *testing.T, db *sql.DB, home harness.Member, e entry) (lines []string, err error) {
	c, changes := harness.Client{On: db}, changesOrLocks.MatchString(e.text)
	if changes {
		tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		harness.Check(t, err)
		defer tx.Rollback()
		c.On = tx
	}
	if savepoint := endsSavepoint.FindStringSubmatch(e.text); savepoint != nil {
		c.Exec(t, savepoint[1])
	}
	if givesRows.MatchString(e.text) {
		a, err := c.Try(t.Context(), e.text, e.args(t, home)...)
		if err != nil {
			return nil, err
		}
		lines = describe(a, home, harness.IsOrdered(strings.ToUpper(e.text)))
	} else {
		result, err := c.TryExec(t.Context(), e.text, e.args(t, home)...)
		if err != nil {
			return nil, err
		}
		lines = []string{fmt.Sprint(result.RowsAffected())}
	}
	for _, table := range r.tables {
		if changes {
			lines = append(lines, describe(c.Query(t, "SELECT * FROM "+table), home, false)...)
		}
	}
	return lines, nil
}

// describe leaves out what servers may choose: generated ids, the time, and their names.
func describe(a harness.Answer, home harness.Member, ordered bool) []string {
	// MySQL's booleans are integers, and MariaDB keeps JSON and arrays as they were written.
	neutral := strings.NewReplacer(home.Name, "{database}", "true", "1", "false", "0", `": `, `":`, `{"a",`, "{a,")
	rows := make([]string, len(a.Rows))
	for i, row := range a.Rows {
		rows[i] = neutral.Replace(recentTime.ReplaceAllString(generatedID.ReplaceAllString(row, "{id}"), "{now}"))
	}
	if !ordered {
		slices.Sort(rows)
	}
	return append([]string{strings.Join(a.Columns, "|")}, rows...)
}
