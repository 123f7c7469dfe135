package mysql

import (
	"slices"
	"strings"
	"testing"
)

func FuzzLabels(f *testing.F) {
	f.Add("low", "high")
	f.Add("it's", `a\b,c`)
	f.Add("", "')\n\x00")
	f.Add("?", "?")
	escapes := strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)
	f.Fuzz(func(t *testing.T, a, b string) {
		parseLabels("enum(" + a)
		want := []string{a, b}
		if a == b {
			want = nil
		}
		declared := "enum('" + escapes.Replace(a) + "','" + escapes.Replace(b) + "')"
		if got := parseLabels(declared); !slices.Equal(got, want) {
			t.Errorf("%q has the labels %q, want %q", declared, got, want)
		}
	})
}
