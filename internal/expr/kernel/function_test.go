package kernel

import "testing"

func TestNoTwoFunctionsShareAName(t *testing.T) {
	seen := map[string]bool{}
	for _, table := range functionTables {
		for name := range table {
			if seen[name] {
				t.Errorf("%s is defined twice", name)
			}
			seen[name] = true
		}
	}
}
