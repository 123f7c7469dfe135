package dialects

import (
	"strings"
	"testing"
)

// A row that disagrees with its dialect, or that an earlier row hides, would open the wrong kind.
func TestEveryKindIsFound(t *testing.T) {
	for i := range kinds {
		k := &kinds[i]
		if got := k.newKind().Syntax(); got != k.syntax || kindOfSyntax(got) != k {
			t.Errorf("the row of %v makes a dialect of %v, or is not the first of its syntax", k.syntax, got)
		}
		for _, name := range k.names {
			if kindNamed(name) != k {
				t.Errorf("the name %s does not choose %v", name, k.syntax)
			}
		}
		for _, hint := range k.hints {
			if kindOfDriver(hint) != k {
				t.Errorf("the driver %s does not imply %v", hint, k.syntax)
			}
		}
		if Capture(WithoutDatabase(k.syntax)) == nil {
			t.Errorf("%v has no capture", k.syntax)
		}
		for _, advice := range []string{schemeAdvice, dialectChoices, dialectNames} {
			if !strings.Contains(advice, k.names[0]) {
				t.Errorf("the advice %q leaves out %s", advice, k.names[0])
			}
		}
	}
}
