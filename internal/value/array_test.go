package value

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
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
		got := ""
		for _, v := range a.Elements {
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

func FuzzParseArray(f *testing.F) {
	for _, seed := range []string{`{}`, `{{1,"a b"},{NULL,"\\"}}`, `[0:1]={N\ULL,""}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseArray(text)
		if err != nil {
			return
		}
		if again, err := ParseArray(a.String()); err != nil || !reflect.DeepEqual(a, again) {
			t.Errorf("%q is written as %q, which reads as %v, %v", text, a, again, err)
		}
	})
}

func FuzzParseRow(f *testing.F) {
	for _, seed := range []string{`(,,)`, `(1,"a ""b""",\))`, `("",x,"(\\)")`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const width = 3
		fields, err := ParseRow(text, width)
		if err != nil {
			return
		}
		if again, err := ParseRow(RowString(fields), width); err != nil || !slices.Equal(fields, again) {
			t.Errorf("%q is written as %q, which reads as %v, %v", text, RowString(fields), again, err)
		}
	})
}

func TestOrderKeysSortAsTheirValues(t *testing.T) {
	for typ, texts := range map[Type]string{
		Int8Type:     "-9223372036854775808|-256|-1|0|1|255|256|9223372036854775807",
		Float8Type:   "-Infinity|-1e300|-1|-5e-324|-0|0|5e-324|1.5|Infinity|NaN",
		DecimalType:  "-Infinity|-100|-10.5|-10|-10.00|-1.01|-1|-0.001|0|0.00|0.01|0.1|1|1.0|1.01|9.9|10|1e40|Infinity|NaN",
		IntervalType: "-1 mon|-30 days|-1 second|0|24 hours|1 day|1 day 1 second|1 year",
		TextType:     "|\x00|\x00\x00|\x00\x01|\x01|a|a\x00|a |ab|\xff",
	} {
		var values []Value
		for text := range strings.SplitSeq(texts, "|") {
			v, err := Parse(typ, text)
			if err != nil {
				t.Fatal(err)
			}
			values = append(values, v)
		}
		for _, a := range values {
			// What follows a key must not change its order, nor be taken for a part of it.
			key := AppendOrderKey(AppendOrderKey(nil, a), Value{})
			if keys, hasNull := SplitOrderKeys(string(key)); len(keys) != 1 || !hasNull {
				t.Errorf("the keys of %q and NULL split into %q", a, keys)
			}
			for _, b := range values {
				if got := bytes.Compare(key, AppendOrderKey(AppendOrderKey(nil, b), Value{})); got != Compare(a, b) {
					t.Errorf("the keys of %q and %q compare as %d", a, b, got)
				}
			}
		}
	}
}
