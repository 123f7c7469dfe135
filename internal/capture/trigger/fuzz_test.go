package trigger_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

var (
	logDialects = []syntax.Dialect{syntax.Postgres, syntax.MySQL, syntax.SQLite}
	fuzzTag     = strings.Repeat("t", trigger.TagLength)
)

// readLog decodes entries for a table with columns of these kinds.
func readLog(d syntax.Dialect, kinds []value.Kind, focus *capture.Focus, entries ...string) (capture.Delta, error) {
	table := &schema.Table{}
	for _, k := range kinds {
		table.Columns = append(table.Columns, schema.Column{Type: value.Type{Kind: k, Size: 8}})
	}
	deltas, err := dialects.Capture(dialects.WithoutDatabase(d)).Fence("", []capture.Want{{Watch: &capture.Watch{Table: table, Tag: fuzzTag}}}, capture.Allowance{}).Deltas(entries, focus)
	if err != nil {
		return capture.Delta{}, err
	}
	return deltas[0], nil
}

// FuzzLogEntry requires any entry to give whole rows of the table's types, or a
// reset, on every kind of member.
func FuzzLogEntry(f *testing.F) {
	for kind := range value.Opaque {
		for _, entry := range []string{
			`U(1,"a""b")(2,)`, `I(1,"2024-02-29 12:00:00.5+02")`, `D(1,"\\x00ff")`, `I(1,"1 mon 02:00:00")`, `I(1,"\")`,
			"Uv1,x6869,;v2,n,", "Iv1,v2024-02-29 12:00:00.5,", "Dv1,v1709208000.25,", "Ni1,r1.5e+00,", "Ii1,t31323a30303a3031,", "Ii1,?,", "T", "",
		} {
			f.Add(uint8(kind), entry)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, entry string) {
		kinds := []value.Kind{value.Int, value.Kind(kind)%value.Opaque + 1}
		all := &capture.Focus{Columns: []int{1}, Wants: func([]value.Value) bool { return true }}
		for _, d := range logDialects {
			delta, err := readLog(d, kinds, nil, fuzzTag+entry)
			if (err != nil) != (entry == "") {
				t.Fatalf("%s: error %v", d, err)
			}
			if err == nil && !errors.Is(delta.Reset, capture.ErrReset) && len(delta.Changes) != 1 || delta.Reset != nil && delta.Changes != nil {
				t.Errorf("%s: neither a change nor a reset: %v", d, delta)
			}
			fits := func(v value.Value, k value.Kind) bool { return v.IsNull() || v.Kind == k }
			for _, c := range delta.Changes {
				if c.Old != nil && !slices.EqualFunc(c.Old, kinds, fits) || c.New != nil && !slices.EqualFunc(c.New, kinds, fits) {
					t.Errorf("%s: %v is not of %v", d, c, kinds)
				}
			}
			if focused, _ := readLog(d, kinds, all, fuzzTag+entry); fmt.Sprint(focused.Changes) != fmt.Sprint(delta.Changes) {
				t.Errorf("%s: %v, but with a focus %v", d, delta, focused)
			}
		}
	})
}

// imageOf writes a row as each member's triggers do, with a NULL at its end.
func imageOf(d syntax.Dialect, n int64, x float64, text, data string) string {
	switch float := strconv.FormatFloat(x, 'e', -1, 64); d {
	case syntax.Postgres:
		if text == "" || strings.ContainsAny(text, "\"\\(), \t\r\n") {
			text = `"` + strings.NewReplacer(`"`, `""`, `\`, `\\`).Replace(text) + `"`
		}
		return fmt.Sprintf(`(%d,%s,%s,"\\x%x",)`, n, float, text, data)
	case syntax.MySQL:
		return fmt.Sprintf("v%d,v%s,x%X,x%X,n,", n, float, text, data)
	default:
		return fmt.Sprintf("i%d,r%.20e,t%X,b%X,n,", n, x, text, data)
	}
}

// FuzzImage requires the rows of an update to be read as they were written.
func FuzzImage(f *testing.F) {
	for _, text := range []string{"", "n", `"`, `\`, `a","b)(`, ",;", "\x00\xff", " é😀\r\n"} {
		f.Add(int64(math.MinInt64), 0.1, text, text+"'")
	}
	f.Fuzz(func(t *testing.T, n int64, x float64, a, b string) {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			t.Skip("MySQL stores neither")
		}
		row := func(text, data string) []value.Value {
			return []value.Value{value.OfInt(n), value.OfFloat(x), value.OfText(text), value.OfBytes(data), {}}
		}
		kinds := []value.Kind{value.Int, value.Float, value.Text, value.Bytes, value.Text}
		for _, d := range logDialects {
			before, after := imageOf(d, n, x, a, b), imageOf(d, n, x, b, a)
			entries := map[syntax.Dialect][]string{
				syntax.Postgres: {fuzzTag + "U" + before + after},
				syntax.MySQL:    {fuzzTag + "U" + before + ";" + after},
				syntax.SQLite:   {fuzzTag + "D" + before, fuzzTag + "N" + after},
			}[d]
			delta, err := readLog(d, kinds, nil, entries...)
			if err != nil || len(delta.Changes) != 1 || !slices.Equal(delta.Changes[0].Old, row(a, b)) || !slices.Equal(delta.Changes[0].New, row(b, a)) {
				t.Errorf("%s: %q reads as %v (%v)", d, entries, delta, err)
			}
		}
	})
}
