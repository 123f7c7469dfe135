package jsonpath

import (
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/regex"
)

// Truth is a value of three-valued logic.
type Truth uint8

// In this order, "and" is the least of two, and "or" the greatest.
const (
	False Truth = iota
	Unknown
	True
)

func truthOf(b bool) Truth {
	if b {
		return True
	}
	return False
}

// predicate tests an item. It never fails with a mismatch.
type predicate func(w *walk, in *item) (Truth, error)

// asStep gives the result of test as an item.
func asStep(test predicate) step {
	return func(w *walk, in *item, next sink) error {
		truth, err := test(w, in)
		if err != nil {
			return err
		}
		return next(&item{Doc: [...]jsondoc.Doc{False: "false", Unknown: "null", True: "true"}[truth]})
	}
}

// connective is && if decisive is False, and || if it is True.
func connective(decisive Truth, left, right predicate) predicate {
	return func(w *walk, in *item) (Truth, error) {
		l, err := left(w, in)
		if err != nil || l == decisive {
			return l, err
		}
		r, err := right(w, in)
		if decisive == False {
			return min(l, r), err
		}
		return max(l, r), err
	}
}

func not(test predicate) predicate {
	return func(w *walk, in *item) (Truth, error) {
		truth, err := test(w, in)
		return True - truth, err
	}
}

func isUnknown(test predicate) predicate {
	return func(w *walk, in *item) (Truth, error) {
		truth, err := test(w, in)
		return truthOf(truth == Unknown), err
	}
}

// silently makes a predicate of a test whose mismatches mean Unknown.
func silently(test predicate) predicate {
	return func(w *walk, in *item) (Truth, error) {
		defer func(was bool) { w.Silent = was }(w.Silent)
		w.Silent = true
		truth, err := test(w, in)
		if isMismatch(err) {
			return Unknown, nil
		}
		return truth, err
	}
}

func exists(s step) predicate {
	return silently(func(w *walk, in *item) (Truth, error) {
		found, err := w.exists(s, in)
		return truthOf(found), err
	})
}

// somePair asks whether test is true of some item of left and some item of right. In strict
// mode, one pair that is unknown makes the whole unknown.
func somePair(left, right step, test func(l, r *item) (Truth, error)) predicate {
	return silently(func(w *walk, in *item) (Truth, error) {
		ls, err := w.operands(left, in)
		if err != nil {
			return Unknown, err
		}
		rs, err := w.collect(right, in)
		best := False
		for i := 0; i < len(ls)*len(rs) && err == nil; i++ {
			truth, err := test(ls[i/len(rs)], rs[i%len(rs)])
			if err == nil {
				err = w.tick()
			}
			if err != nil || truth == True && w.lax || truth == Unknown && !w.lax {
				return truth, err
			}
			best = max(best, truth)
		}
		return best, err
	})
}

// comparisons says of each operator whether it holds of less, equal and greater.
var comparisons = map[string][3]bool{
	"==": {false, true, false}, "!=": {true, false, true}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
}

func comparison(holds [3]bool, left, right step) predicate {
	return somePair(left, chain(right, unwrapping(itself)), func(l, r *item) (Truth, error) {
		switch {
		case (l.Kind() == jsondoc.Null) != (r.Kind() == jsondoc.Null):
			return truthOf(holds == comparisons["!="]), nil
		case l.Kind() != r.Kind() || !l.IsScalar():
			return Unknown, nil
		}
		return truthOf(holds[1+strings.Compare(l.Key(), r.Key())]), nil
	})
}

// ofStrings makes a predicate that is unknown for anything but two strings.
func ofStrings(left, right step, test func(l, r string) (bool, error)) predicate {
	return somePair(left, right, func(l, r *item) (Truth, error) {
		if l.Kind() != jsondoc.String || r.Kind() != jsondoc.String {
			return Unknown, nil
		}
		x, _ := l.Text() // Normal has read both.
		y, _ := r.Text()
		holds, err := test(x, y)
		return truthOf(holds), err
	})
}

func startsWith(whole, prefix step) predicate {
	return ofStrings(whole, prefix, func(l, r string) (bool, error) { return strings.HasPrefix(l, r), nil })
}

func likeRegex(subject step, re *regex.Regexp) predicate {
	return ofStrings(subject, literal(`""`), func(l, _ string) (bool, error) {
		matches, err := re.Matches(l)
		if err != nil {
			return false, kernel.Unsupportedf("this use of like_regex is not supported: %v", err)
		}
		return matches, nil
	})
}
