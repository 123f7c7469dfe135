package jsonpath

import (
	"errors"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// PostgreSQL judges the answers in package typing.

func FuzzPath(f *testing.F) {
	for _, path := range []string{
		`$.a[0 to last, 1].b`, `strict $.**{1 to 2} ? (@ > $x && !exists(@.c)).type()`, `-$.a.size() % 2 == 1`,
		`$."a" like_regex "^\d" flag "i" || ($.b starts with "x") is unknown`, `(((`, `$ ? (@ ? (`, `$.a.double()`,
	} {
		f.Add(path, `{"a": [1, {"b": "1.5"}, []], "b": null}`)
	}
	f.Fuzz(func(t *testing.T, text, document string) {
		path, err := Parse(text, value.SimpleLetters)
		if err != nil {
			if !errors.Is(err, kernel.ErrUnsupported) {
				t.Fatalf("%q: %v is no refusal", text, err)
			}
			return
		}
		d, err := jsondoc.ParseNormal(document)
		if err != nil {
			return
		}
		found, _ := path.All(Query{Doc: d, Variables: `{"x": 0}`, Silent: true, Room: &kernel.Scratch{}})
		for _, item := range found {
			if normal, err := jsondoc.ParseNormal(string(item)); normal != item {
				t.Fatalf("%q found %s, which is not normal: %v", text, item, err)
			}
		}
	})
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for path, want := range map[string]string{
		`$.a.datetime()`:             "the method datetime()",
		`$.keyvalue()`:               "the method keyvalue()",
		`$ like_regex "a" flag "x"`:  "like_regex with the flags x",
		`@.a`:                        "at @",
		`$.a[`:                       "it ends too soon",
		strings.Repeat("(", 100_000): "it is too long",
	} {
		if _, err := Parse(path, value.SimpleLetters); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", path, err, want)
		}
	}
}

func TestASearchThatDescendsAgainAndAgainEnds(t *testing.T) {
	path, err := Parse(strings.Repeat("$.**{900} ? (exists(", 30)+"$"+strings.Repeat("))", 30), value.SimpleLetters)
	if err != nil {
		t.Fatal(err)
	}
	deep := jsondoc.Doc(strings.Repeat("[", 1000) + strings.Repeat("]", 1000))
	if _, err := path.Exists(Query{Doc: deep, Silent: true, Room: &kernel.Scratch{}}); err == nil {
		t.Error("the search was not stopped")
	}
}
