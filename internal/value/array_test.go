package value

import (
	"fmt"
	"testing"
)

func TestParseArray(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                          ``,
		` { 1 , a b ,null} `:          `"1" "a b" NULL `,
		`{"NULL","","a\"b\\","{,} "}`: `"NULL" "" "a\"b\\" "{,} " `,
		`{N\ULL,a\ ,\,}`:              `"NULL" "a " "," `,
		`{{1,2},{3,NULL}}`:            `"1" "2" "3" NULL `,
		`[0:1]={é,2}`:                 `"é" "2" `,
	} {
		a, err := ParseArray(text)
		elements := a.Elements
		got := ""
		for _, v := range elements {
			if v.IsNull() {
				got += "NULL "
			} else {
				got += fmt.Sprintf("%q ", v.Str)
			}
		}
		if err != nil || got != want {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	for _, text := range []string{``, `1`, `{`, `{1`, `{1,}`, `{,}`, `{"a}`, `{"a"b}`, `{a"b"}`, `{a\`, `{1}x`, `{{1},2}`, `{1,{2}}`, `{{1},{2,3}}`, `{{{{{{{1}}}}}}}`} {
		if elements, err := ParseArray(text); err == nil {
			t.Errorf("%s gave %v", text, elements)
		}
	}
}
