package main

import (
	"strings"
	"testing"
)

func runCommand(t *testing.T, args ...string) (out, notes string) {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := newCommand()
	cmd.SetOut(&stdout)
	cmd.SetErr(&stderr)
	cmd.SetArgs(append([]string{"--dsn", "a=sqlite::memory:"}, args...))
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	return stdout.String(), stderr.String()
}

func TestSpreadsheetMarksOnlyTextThatWouldChange(t *testing.T) {
	t.Parallel()
	for _, s := range []string{
		"=1+2", "+1", "-2+3", "@SUM(1,2)", "\t=1", "\tx", "\rx", "\n=1", " =1", "\ufeff=1", "＝1", `=HYPERLINK("x")`, "'kept",
		"007", "1E5", "1-2", "1/2", "12345678901234567890", " 12 ", "1,000", "(5)", "$5", "5%", "12:30", "3 pm", "１２",
		"2024-01-02T03:04:05", "SEPT2", "March 1", "1-Okt", "2024年1月2日", "TRUE", "false", "#N/A", "#DIV/0!",
	} {
		if got := spreadsheetField(text(s)); got != csvQuoted("'"+s) {
			t.Errorf("%q is written as %q", s, got)
		}
	}
	for _, s := range []string{"", "Zoë", "a=b", "a;=1+2", "12 Main St", "A1", "E5", "May", "#tag", "ann@example.com", `\x00`} {
		if got := spreadsheetField(text(s)); got != csvQuoted(s) {
			t.Errorf("%q is written as %q", s, got)
		}
	}
}

func TestSpreadsheetKeepsNumbersAndDates(t *testing.T) {
	t.Parallel()
	out, _ := runCommand(t, "--format", "spreadsheet",
		"-c", `CREATE TABLE a.t (n integer, d date); INSERT INTO a.t VALUES (-5, '2024-01-02'), (9007199254740993, NULL)`,
		"-c", `SELECT n AS "=n", d FROM a.t`, "-c", `SELECT -1.5 AS "007", 'é' AS b, true AS c`)
	want := byteOrderMark + `"'=n","d"
-5,2024-01-02
"'9007199254740993",
"'007","b","c"
-1.5,"é",true
`
	if out != want {
		t.Errorf("got\n%s\nwant\n%s", out, want)
	}
	for _, c := range []cell{{"-Infinity", numberCell}, {"-01:30:00", timeCell}, {"-1", literalCell}} {
		if got := spreadsheetField(c); got != csvQuoted("'"+c.text) {
			t.Errorf("%q is written as %q", c.text, got)
		}
	}
}

func TestCSVStaysExactAndWarnsOnce(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		query, want string
		warnings    int
	}{
		{`SELECT '=1+2' AS a, '@SUM(1,2)' AS b`, "a,b\n=1+2,\"@SUM(1,2)\"\n", 1},
		{`SELECT 1 AS "=a"`, "=a\n1\n", 1},
		{`SELECT -5 AS a, '007' AS b`, "a,b\n-5,007\n", 0},
	} {
		out, notes := runCommand(t, "--format", "csv", "-c", c.query, "-c", c.query)
		if out != c.want+c.want || strings.Count(notes, "--format spreadsheet") != c.warnings {
			t.Errorf("%s: got %q, with the notes %q", c.query, out, notes)
		}
	}
}
