package sweep

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

// refusals lists, for each form, the core types that may refuse it. Without it,
// refusing everything would pass.
type refusals map[string][]string

const refusalsHeading = "# The forms that core types refuse, under some plan. -sweep.update adds to it.\n"

func refusalsFile(s *server) string { return s.name + "_refusals.txt" }

func readRefusals(t *testing.T, s *server) refusals {
	known := refusals{}
	for _, line := range lines(t, refusalsFile(s)) {
		form, types, _ := strings.Cut(line, "\t")
		known[form] = strings.Split(types, "; ")
	}
	return known
}

// add reports whether the refusal is new.
func (known refusals) add(tr trial) bool {
	form := tr.String()
	if slices.Contains(known[form], tr.declaration) {
		return false
	}
	known[form] = append(known[form], tr.declaration)
	return true
}

func (known refusals) write(t *testing.T, s *server) {
	var b strings.Builder
	b.WriteString(refusalsHeading)
	for _, form := range slices.Sorted(maps.Keys(known)) {
		b.WriteString(form + "\t" + strings.Join(slices.Sorted(slices.Values(known[form])), "; ") + "\n")
	}
	check(t, os.WriteFile("testdata/"+refusalsFile(s), []byte(b.String()), 0o644))
}
