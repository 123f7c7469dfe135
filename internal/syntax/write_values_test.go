package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func TestGivens(t *testing.T) {
	for text, want := range map[string]string{
		`INSERT OR REPLACE INTO main.t AS x (a, "B") VALUES (-1.5, $2), ('x', f(2, (SELECT 3))) RETURNING 4`: "a=1.5 B=$2 a=x B~2",
		`INSERT INTO t VALUES (1, 2) ON CONFLICT (a) WHERE a > 3 DO UPDATE SET b = b + 4 WHERE b = 5`:        "0=1 1=2 b~4",
		`WITH c AS (SELECT 9) INSERT INTO t SELECT 1 AS a, c.*, 2 FROM c WHERE 3`:                            "0=1",
		`UPDATE t SET (a, b) = (1, $1), c = '2' FROM u JOIN v ON 3 = 4`:                                      "a=1 b=$1 c=2",
		`UPDATE OR IGNORE t SET a = 1; SELECT 2; INSERT INTO t VALUES (3)`:                                   "a=1 0=3",
		`DELETE FROM t WHERE a = 1`: "",
	} {
		o, err := outline.Scan(text, syntax.Postgres)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, g := range o.Givens() {
			if g.Table != "t" {
				t.Errorf("%s\nwrites %q", text, g.Table)
			}
			sign := "~"
			if g.Alone {
				sign = "="
			}
			if g.Column == "" {
				g.Column = fmt.Sprint(g.Position)
			}
			if g.Arg >= 0 {
				g.Text = fmt.Sprint("$", g.Arg+1)
			}
			got = append(got, g.Column+sign+g.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func FuzzGivens(f *testing.F) {
	fuzz(f, func(t *testing.T, o *outline.Outline) {
		for _, g := range o.Givens() {
			if g.Arg >= len(o.Params) || g.Position < 0 {
				t.Errorf("%q gives %+v", o.Text, g)
			}
		}
	})
}
