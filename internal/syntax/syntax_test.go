package syntax_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func selectItems(tb testing.TB, sql string, d syntax.Dialect) []syntax.SelectItem {
	tb.Helper()
	statement, err := readStatement(sql, d)
	if err != nil {
		tb.Fatalf("%.200s: %v", sql, err)
	}
	return statement.(*syntax.Query).Body.(*syntax.Select).Items
}

func height(e syntax.Expr, leaves *[]int) int {
	if b, ok := e.(*syntax.Binary); ok {
		return 1 + max(height(b.Left, leaves), height(b.Right, leaves))
	}
	*leaves = append(*leaves, e.(*syntax.Param).Index)
	return 0
}

func TestLongRuns(t *testing.T) {
	const n = 70000
	for _, run := range []string{" or ?", " and ?", " or ? and ?"} {
		var leaves []int
		h := height(selectItems(t, "select ?"+strings.Repeat(run, n), syntax.Postgres)[0].Expr, &leaves)
		if h > 50 || len(leaves) != 1+n*strings.Count(run, "?") || !slices.IsSorted(leaves) {
			t.Errorf("%q: %d leaves, in order: %t, height %d", run, len(leaves), slices.IsSorted(leaves), h)
		}
	}
	for _, item := range []string{"-1", "(?, 'a')"} {
		in := selectItems(t, "select a in ("+item+strings.Repeat(", "+item, n-1)+")", syntax.MySQL)[0].Expr.(*syntax.In)
		if len(in.List) != n {
			t.Errorf("IN has %d items like %s, want %d", len(in.List), item, n)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(open, shut string, n int) string {
		return "select " + strings.Repeat(open, n) + "1" + strings.Repeat(shut, n)
	}
	selectItems(t, nested("(", ")", 170), syntax.Postgres)
	for sql, want := range map[string]string{
		nested("(", ")", 1001):                                     "nested more than 1000 deep",
		nested("(", ")", 300):                                      "nested more than 180 deep",
		nested("f(", ")", 300):                                     "nested more than 180 deep",
		nested("(select ", ")", 300):                               "nested more than 180 deep",
		nested("not ", "", 20000):                                  "nested more than 180 deep",
		nested("case when ", " then 1 end", 20000):                 "nested more than 180 deep",
		nested("", " + 1", 20000):                                  "more than 10000 operators",
		nested("", " union select 1", 20000):                       "more than 10000 set operations",
		"select 1 from a" + strings.Repeat(" join a", 20000):       "nested more than 180 deep",
		"select 1 from a" + strings.Repeat(" cross join a", 20000): "more than 10000 joins",
	} {
		if _, err := readStatement(sql, syntax.Postgres); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", sql, err, want)
		}
	}
}

func TestByteOrderMarkAndCRLF(t *testing.T) {
	for _, d := range []syntax.Dialect{syntax.Postgres, syntax.MySQL} {
		o, err := outline.Scan("\ufeffselect é -- c\r\nfrom t\r\nwhere é:=1;\r\n", d)
		if err != nil {
			t.Fatal(err)
		}
		if want := "select é -- c\r\nfrom t\r\nwhere é:=1"; o.Text != want || len(o.Tables) != 1 {
			t.Errorf("%s: text %q, tables %v", d, o.Text, o.Tables)
		}
		_, err = parseAll(o)
		if e, ok := errors.AsType[*syntax.Error](err); !ok || e.Line != 3 || e.Column != 8 {
			t.Errorf("%s: got %v, want an error at line 3, column 8", d, err)
		}
	}
}

func TestParseOptions(t *testing.T) {
	for text, want := range map[string]string{
		"": "",
		"USING Plan = LIVE AND icb = INTERVAL '5' MINUTE": "plan=live, icb=5 minute",
		"clusters = 'crm,sales:3; x:1', freshness = 0":    "clusters=crm,sales:3; x:1, freshness=0",
		"plan live": `syntax error at "live": expected = (line 1, column 6)`,
		"using":     "syntax error at the end of the statement: expected an option's name (line 1, column 6)",
	} {
		options, err := outline.ParseOptions(text)
		got := each(options, option)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestQuote(t *testing.T) {
	for d, want := range map[syntax.Dialect]string{syntax.Postgres: "\"a\"\"`b\"", syntax.MySQL: "`a\"``b`", syntax.SQLite: "`a\"``b`"} {
		if got := syntax.Quote(d, "a\"`b"); got != want {
			t.Errorf("%s: got %s, want %s", d, got, want)
		}
	}
}

func TestMisuse(t *testing.T) {
	if _, err := outline.Scan("select 1", syntax.SQLite); err == nil {
		t.Error("Scan took the sqlite dialect")
	}
	o, err := outline.Scan("select 1 from t", syntax.Postgres)
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := o.Rewrite(syntax.MySQL, nil); err == nil {
		t.Error("Rewrite translated postgres to mysql")
	}
	if _, _, err := o.Rewrite(syntax.Postgres, make([]syntax.Name, 2)); err == nil {
		t.Error("Rewrite took two names for one table")
	}
}
