package syntax_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const resultMark = "\n=> "

// example is a statement in a file under testdata. Blank lines part examples,
// and the file's name says their dialect.
type example struct {
	dialect   syntax.Dialect
	sql, want string
}

func files(tb testing.TB, pattern string) []string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", pattern))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no files match %s: %v", pattern, err)
	}
	return paths
}

func examples(tb testing.TB, paths ...string) []example {
	tb.Helper()
	var all []example
	for _, path := range paths {
		content, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			tb.Fatal(err)
		}
		dialect := syntax.Postgres
		if strings.Contains(path, "mysql") {
			dialect = syntax.MySQL
		}
		for block := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
			sql, want, _ := strings.Cut(block, resultMark)
			all = append(all, example{dialect, sql, want})
		}
	}
	return all
}

func golden(t *testing.T, pattern string, show func(*outline.Outline) (string, error)) {
	t.Helper()
	for _, path := range files(t, pattern) {
		var blocks []string
		for _, e := range examples(t, path) {
			var got string
			o, err := outline.Scan(e.sql, e.dialect)
			if err == nil {
				got, err = show(o)
			}
			if err != nil {
				got = "error: " + err.Error()
			}
			if got != e.want && !*update {
				t.Errorf("%s: %s\n got %s\nwant %s", path, e.sql, got, e.want)
			}
			blocks = append(blocks, e.sql+resultMark+got)
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(blocks, "\n\n")+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

var kindNames = strings.Fields("other query write ddl mediator create-view drop-view begin commit rollback savepoint release rollback-to")

// TestScan marks a target with ! and a new table with +.
func TestScan(t *testing.T) {
	table := func(r outline.TableRef) string {
		return when(r.New, "+") + when(r.Target && !r.New, "!") + name(r.Name)
	}
	golden(t, "scan-*.txt", func(o *outline.Outline) (string, error) {
		return kindNames[o.Kind] + clause(" [", o.Tables, table, "]") + when(o.ReadOnly, " read-only") + when(o.Session, " session") +
			when(o.Explain, " explain") + when(o.Analyze, " analyze") + when(o.Params != nil, fmt.Sprintf(" params%q", o.Params)) +
			clause(" using(", o.Options, option, ")") + when(o.Savepoint.Text != "", " "+ident(o.Savepoint)) +
			when(o.TxModes != nil, fmt.Sprintf(" %q", o.TxModes)) + when(o.Explain || o.Options != nil, " text: "+o.Text), nil
	})
}

func TestParse(t *testing.T) {
	golden(t, "parse-*.txt", func(o *outline.Outline) (string, error) {
		statement, err := parseAll(o)
		if err != nil {
			return "", err
		}
		return new(printer).statement(statement), checkTables(o, statement)
	})
}

// TestRewrite drops the member crm from names, and gives the member shop a
// quoted schema and quoted, capitalized tables.
func TestRewrite(t *testing.T) {
	golden(t, "rewrite-*.txt", func(o *outline.Outline) (string, error) {
		names := make([]syntax.Name, len(o.Tables))
		for i, table := range o.Tables {
			switch last := table.Name.Last().Text; table.Name[0].Text {
			case "crm":
				names[i] = table.Name[1:]
			case "shop", "stock":
				names[i] = syntax.Name{{Text: "my shop", Quoted: true}, {Text: strings.ToUpper(last[:1]) + last[1:], Quoted: true}}
			}
		}
		own, ownArgs, err := o.Rewrite(o.Dialect, names)
		if err != nil {
			return "", err
		}
		lite, liteArgs, err := o.Rewrite(syntax.SQLite, names)
		if err != nil {
			lite = "error: " + err.Error()
		}
		return fmt.Sprintf("%s %v\nsqlite: %s %v", own, ownArgs, lite, liteArgs), nil
	})
}

// checkTables compares the two readers of a statement: Scan must find the
// tables of the tree, apart from CTEs, and no others.
func checkTables(o *outline.Outline, statement syntax.Statement) error {
	var p printer
	printed := p.statement(statement)
	for _, table := range o.Tables {
		i := slices.Index(p.tables, table.Name.String())
		if i < 0 {
			return fmt.Errorf("the tree lacks the table %s", table.Name)
		}
		p.tables = slices.Delete(p.tables, i, i+1)
	}
	for _, table := range p.tables {
		if !slices.Contains(p.ctes, table) {
			return fmt.Errorf("the outline of %s lacks the table %s", printed, table)
		}
	}
	return nil
}

func TestCorpus(t *testing.T) {
	for _, e := range examples(t, files(t, "corpus/*.sql")...) {
		o, err := outline.Scan(e.sql, e.dialect)
		if err != nil {
			t.Errorf("%s: %v", e.sql, err)
			continue
		}
		if sql, _, err := o.Rewrite(e.dialect, nil); sql != e.sql || err != nil {
			t.Errorf("%s passes through as %s, %v", e.sql, sql, err)
		}
		statement, err := parseAll(o)
		switch {
		case err == nil:
			err = checkTables(o, statement)
		case strings.Contains(err.Error(), " is not supported"):
			err = nil
		}
		if err != nil {
			t.Errorf("%s: %v", e.sql, err)
		}
	}
}
