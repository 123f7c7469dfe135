package kernel

import (
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// Which letters have another case depends on the collation. These have tables.
var CaseTables = []struct {
	Name       string
	Collations *regexp.Regexp
}{
	{"0900", regexp.MustCompile(`^utf8mb4_0900_`)},
	{"general", regexp.MustCompile(`^(utf8|utf8mb3|utf8mb4|ucs2|utf16|utf32)_(general|unicode)?_?(nopad_)?(ci|bin)$`)},
	{"latin1", regexp.MustCompile(`^(latin1_swedish_(nopad_)?ci|latin1_general_c[is]|latin1_(nopad_)?bin|ascii_\w+)$`)},
}

// ModernCases are the collations that change case as today's Unicode does.
var ModernCases = regexp.MustCompile(`^utf8(mb3|mb4)?_(uca1400|unicode_520)(_nopad)?(_a[is])?_c[is]$`)

// caseMaps reads lines of a letter, its upper and its lower case.
var caseMaps = memo[string, map[rune][2]rune]{make: func(name string) (map[rune][2]rune, error) {
	lines, err := tableLines("cases_" + name)
	cases := make(map[rune][2]rune, len(lines))
	for _, fields := range lines {
		letters := []rune(fields[0])
		cases[letters[0]] = [2]rune{letters[1], letters[2]}
	}
	return cases, err
}}

// changeCase takes text and the name of a table. which is 0 for upper case, and 1 for lower.
func changeCase(which int) Function {
	return Function{Safe: true, Run: func(c *Call) (value.Value, error) {
		cases, err := caseMaps.get(c.Str(1))
		return value.OfText(strings.Map(func(r rune) rune {
			if both, ok := cases[r]; ok {
				return both[which]
			}
			return r
		}, c.Str(0))), err
	}}
}
