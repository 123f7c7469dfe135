package sweep

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// columnType is a way to declare a column, with the values to put in it.
type columnType struct {
	declaration string
	// samples are SQL expressions.
	samples []string
	// names are what a refusal may call it, beside the words of its declaration.
	names []string
	// core types must not lose a form that they have.
	core bool
	// optional types are missing from some servers.
	optional bool
	// minor types come in hundreds that are much alike, and get fewer forms.
	minor bool
	// byCodePoint is a format that makes a column of text sort by code point.
	byCodePoint string
	// stray is set when the first sample may not be of the type, as SQLite allows.
	stray bool
}

// lines reads a file of testdata without its comments and blank lines.
func lines(t *testing.T, name string) []string {
	t.Helper()
	return slices.DeleteFunc(strings.Split(readFile(t, name), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	check(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// readTypes reads declarations, each group followed by an indented line of samples.
func readTypes(t *testing.T, name string) []*columnType {
	t.Helper()
	var types []*columnType
	sampled := 0
	for _, line := range lines(t, name) {
		if samples, ok := strings.CutPrefix(line, "  "); ok {
			for ; sampled < len(types); sampled++ {
				types[sampled].samples = strings.Split(samples, " | ")
			}
			continue
		}
		c := &columnType{}
		line, c.core = strings.CutPrefix(line, "* ")
		c.declaration, c.optional = strings.CutPrefix(line, "? ")
		types = append(types, c)
	}
	return types
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// unquote gives the text of a string literal, and any other sample as it is.
func unquote(sample string) string {
	if !strings.HasPrefix(sample, "'") {
		return sample
	}
	return strings.ReplaceAll(sample[1:len(sample)-1], "''", "'")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
