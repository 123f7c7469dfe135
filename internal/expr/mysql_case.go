package expr

import (
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// Which letters have another case depends on the collation. These have tables.
var caseTables = []struct {
	name       string
	collations *regexp.Regexp
}{
	{"0900", regexp.MustCompile(`^utf8mb4_0900_`)},
	{"general", regexp.MustCompile(`^(utf8|utf8mb3|utf8mb4|ucs2|utf16|utf32)_(general|unicode)?_?(nopad_)?(ci|bin)$`)},
	{"latin1", regexp.MustCompile(`^(latin1_swedish_(nopad_)?ci|latin1_general_c[is]|latin1_(nopad_)?bin|ascii_\w+)$`)},
}

// modernCases are the collations that change case as today's Unicode does.
var modernCases = regexp.MustCompile(`^utf8(mb3|mb4)?_(uca1400|unicode_520)(_nopad)?(_a[is])?_c[is]$`)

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

// mysqlCase is UPPER or LOWER.
func (b Builder) mysqlCase(name string, e *Expr) (*Expr, error) {
	e, err := mysqlAs(e, textType)
	if err != nil {
		return nil, err
	}
	t, err := b.inherit(textType, e)
	if err != nil {
		return nil, err
	}
	for _, table := range caseTables {
		if table.collations.MatchString(t.Collation) {
			return apply("mysql_"+name, t, e, textConst(table.name)), nil
		}
	}
	if mysqlCollationName.MatchString(t.Collation) && !modernCases.MatchString(t.Collation) {
		return nil, unsupportedf("%s of text in the collation %s is not supported", name, t.Collation)
	}
	return b.resolve(name, commonCalls[name], []*Expr{e})
}

// changeCase takes text and the name of a table. which is 0 for upper case, and 1 for lower.
func changeCase(which int) function {
	return function{safe: true, run: func(c *call) (value.Value, error) {
		cases, err := caseMaps.get(c.str(1))
		return value.OfText(strings.Map(func(r rune) rune {
			if both, ok := cases[r]; ok {
				return both[which]
			}
			return r
		}, c.str(0))), err
	}}
}
