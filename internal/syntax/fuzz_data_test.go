package syntax_test

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func readStatement(sql string, d syntax.Dialect) (syntax.Statement, error) {
	o, err := outline.Scan(sql, d)
	if err != nil {
		return nil, err
	}
	return parseAll(o)
}

// FuzzLowering requires a string and a name to come out of the lexer, the
// lowering and sqlparser as they went in, whatever they hold.
func FuzzLowering(f *testing.F) {
	for _, text := range []string{"a", `C:\new`, `x\_y\`, "'; -- \"`", "/*! 1 */ /*+ USING", "$1 ? :v1 @v $$", "a\r\nb", "\x00\xbf'", "‘a’\u00a0\ufeff", "null", "a.b"} {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, text, column string) {
		for _, d := range []syntax.Dialect{syntax.Postgres, syntax.MySQL} {
			escaped, valid := strings.ReplaceAll(text, "'", "''"), column != "" && !strings.Contains(column, "\x00")
			if d == syntax.MySQL {
				escaped = strings.ReplaceAll(escaped, `\`, `\\`)
			} else {
				valid = valid && !strings.Contains(text, "\x00") && utf8.ValidString(text) && utf8.ValidString(column)
			}
			sql := "SELECT 1 FROM t WHERE NOT " + syntax.Quote(d, column) + " LIKE '" + escaped + "'"
			statement, err := readStatement(sql, d)
			if err != nil {
				checkPlaced(t, err)
				if valid {
					t.Errorf("%s: %q: %v", d, sql, err)
				}
				continue
			}
			want := &syntax.Unary{Op: "not", Arg: &syntax.Like{
				Arg:     &syntax.ColumnRef{Name: syntax.Name{{Text: column, Quoted: true}}},
				Pattern: &syntax.Literal{Kind: syntax.StringLiteral, Text: text},
			}}
			if got := statement.(*syntax.Query).Body.(*syntax.Select).Where; !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %q reads as %s", d, sql, new(printer).expr(got))
			}
		}
	})
}

// FuzzFile requires a statement to mean the same amid what a file adds to it,
// and to be found again in a script.
func FuzzFile(f *testing.F) {
	fuzz(f, func(t *testing.T, o *outline.Outline) {
		statement, err := parseAll(o)
		if err != nil || o.Params != nil {
			return
		}
		saved := "\ufeff-- it's a file;\r\n\u00a0" + o.Text + "\r\n;;\r\n/* ; */ "
		texts := []string{saved}
		script, err := outline.Scan(saved+saved, o.Dialect)
		if err != nil || len(script.Parts()) != 2 {
			t.Fatalf("twice %q is no script of two: %v", saved, err)
		}
		for _, part := range script.Parts() {
			texts = append(texts, part.Text)
		}
		for _, text := range texts {
			again, err := readStatement(text, o.Dialect)
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			if got, want := new(printer).statement(again), new(printer).statement(statement); got != want {
				t.Errorf("%q reads as %s, not as %s", text, got, want)
			}
		}
	})
}
