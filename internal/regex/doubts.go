package regex

import (
	"errors"
	"regexp/syntax"
	"slices"
)

// doubts returns the reasons why Go might place a match, or its groups, otherwise than
// the server. They are nil where it is sure to agree.
//
// Among the ways to match, Go takes the one that backtracking finds first. PCRE does
// too, except that it leaves a loop after a round that matched nothing. PostgreSQL makes
// the whole match as long as it can, and then each group and each stretch between groups
// in turn. If its first quantifier is lazy, it makes them as short as it can. Go and
// PostgreSQL agree when only single characters repeat, all greedily or all lazily: a way
// that starts ahead of another can then always stay ahead.
func (t translation) doubts() (extent, groups error) {
	tree, err := syntax.Parse(t.source, syntax.Perl)
	switch {
	case err != nil:
		return errTooComplex, nil
	case t.Perl && contains(tree, repeatsEmptyMatch):
		return errors.New("repeating a group that can be empty"), nil
	case t.Perl:
		return nil, nil
	case t.lazy && (t.branches || !onlySinglesRepeat(tree, true)):
		return errors.New("a lazy quantifier together with greedy ones, alternatives or repeated groups"), nil
	case t.lazy || onlySinglesRepeat(tree, false) || !t.nested && stretchesAreSteady(tree):
		return nil, nil
	}
	return nil, errors.New("reading groups that could divide the match in several ways")
}

func contains(re *syntax.Regexp, is func(*syntax.Regexp) bool) bool {
	return is(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return contains(sub, is) })
}

func isRepeat(re *syntax.Regexp) bool {
	return re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpQuest || re.Op == syntax.OpRepeat
}

func isSingle(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && len(re.Rune) == 1 || re.Op == syntax.OpCharClass || re.Op == syntax.OpAnyChar || re.Op == syntax.OpAnyCharNotNL
}

func canBeEmpty(re *syntax.Regexp) bool {
	switch {
	case re.Op == syntax.OpLiteral || isSingle(re):
		return false
	case re.Op == syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, canBeEmpty)
	case re.Op == syntax.OpStar || re.Op == syntax.OpQuest || re.Op == syntax.OpRepeat && re.Min == 0:
		return true
	}
	return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !canBeEmpty(sub) })
}

func repeatsEmptyMatch(re *syntax.Regexp) bool {
	return isRepeat(re) && re.Op != syntax.OpQuest && canBeEmpty(re.Sub[0])
}

func onlySinglesRepeat(re *syntax.Regexp, lazily bool) bool {
	return !contains(re, func(sub *syntax.Regexp) bool {
		return sub.Op == syntax.OpAlternate || isRepeat(sub) && (!isSingle(sub.Sub[0]) || (sub.Flags&syntax.NonGreedy != 0) != lazily)
	})
}

func sequence(re *syntax.Regexp) []*syntax.Regexp {
	if re.Op == syntax.OpConcat {
		return re.Sub
	}
	return []*syntax.Regexp{re}
}

// stretchesAreSteady reports whether each group of a pattern, and the stretch before it,
// isSteady. The last stretch just takes what is left.
func stretchesAreSteady(re *syntax.Regexp) bool {
	parts, start := sequence(re), 0
	for i, part := range parts {
		if !contains(part, func(sub *syntax.Regexp) bool { return sub.Op == syntax.OpCapture }) {
			continue
		}
		if part.Op == syntax.OpQuest && !canBeEmpty(part.Sub[0]) {
			part = part.Sub[0]
		}
		if part.Op != syntax.OpCapture || !isSteady(parts[start:i]) || i < len(parts)-1 && !isSteady(sequence(part.Sub[0])) {
			return false
		}
		start = i + 1
	}
	return true
}

// isSteady reports whether backtracking tries the longest way through parts
// first. One wider choice may come before anything else that varies in length.
func isSteady(parts []*syntax.Regexp) bool {
	first := slices.IndexFunc(parts, func(part *syntax.Regexp) bool { return len(part.Sub) > 0 })
	for i, part := range parts {
		if !onlySinglesRepeat(part, false) && (i != first || !isSteadyChoice(part)) {
			return false
		}
	}
	return true
}

func isSteadyChoice(re *syntax.Regexp) bool {
	if re.Op == syntax.OpQuest {
		return isSteady(sequence(re.Sub[0]))
	}
	var initials []rune
	for _, branch := range re.Sub {
		parts := sequence(branch)
		if head := parts[0]; head.Op != syntax.OpLiteral || head.Flags&syntax.FoldCase != 0 || slices.Contains(initials, head.Rune[0]) || !isSteady(parts) {
			return false
		}
		initials = append(initials, parts[0].Rune[0])
	}
	return re.Op == syntax.OpAlternate
}
