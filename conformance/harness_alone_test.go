package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// alone is a member's table t, and a mediator that joins it to one row of another
// member. The member by itself judges what the mediator answers.
type alone struct {
	mediator
	own member
}

// joinedToOne stands for the table t in a query of alone. With it, one.zero is a
// 0 that only the mediator knows.
const joinedToOne = "own.t JOIN other.one ON one.zero <= t.id"

func newAlone(t *testing.T, options string, own member) alone {
	t.Helper()
	const create, fill = "CREATE TABLE one (zero integer PRIMARY KEY)", "INSERT INTO one VALUES (0)"
	own.name = "own"
	own.Exec(t, create, fill)
	return alone{open(t, options, own, newMember(t, "other", sq, create, fill)), own}
}

func (a alone) forPlans(t *testing.T, test func(*testing.T, client)) {
	a.mediator.forPlans(t, joinedToOne, test)
}

var fromT = regexp.MustCompile(`\bFROM t\b`)

func joined(query string) string { return fromT.ReplaceAllString(query, "FROM "+joinedToOne) }

func (a alone) ask(t *testing.T, query string, args ...any) (answer, error) {
	return a.own.direct().try(t.Context(), strings.NewReplacer("own.", "", "other.", "").Replace(joined(query)), args...)
}

// same expects the member's rows of a query FROM t.
func (a alone) same(t *testing.T, c client, query string, args ...any) {
	t.Helper()
	want, err := a.ask(t, query, args...)
	if err != nil {
		t.Fatalf("%s\nthe member fails: %v", query, err)
	}
	got, err := c.try(t.Context(), joined(query), args...)
	if err != nil {
		t.Errorf("%s %v\n%v", query, args, err)
	} else if diff := diffRows(got.rows, want.rows, isOrdered(query)); diff != "" {
		t.Errorf("%s %v\n%s", query, args, diff)
	}
}

// sameWhere tests a condition as the member's filter, as ours, and as a value.
func (a alone) sameWhere(t *testing.T, c client, condition string, args ...any) {
	t.Helper()
	for _, form := range []string{"SELECT id FROM t WHERE %s", "SELECT id FROM t WHERE NOT (%s)", "SELECT id FROM t WHERE zero = 1 OR %s", "SELECT id, %s FROM t"} {
		a.same(t, c, fmt.Sprintf(form, condition), args...)
	}
}

// bothFail expects an error of the member, and one of the mediator that matches pattern.
func (a alone) bothFail(t *testing.T, c client, pattern, query string, args ...any) {
	t.Helper()
	if _, err := a.ask(t, query, args...); err == nil {
		t.Fatalf("%s\nthe member answers", query)
	}
	_, err := c.try(t.Context(), joined(query), args...)
	expectError(t, query, err, pattern)
}

// sameOrRefused expects the member's rows where it computes, and else a refusal
// that matches pattern.
func (a alone) sameOrRefused(t *testing.T, c client, pattern, query string) {
	t.Helper()
	if c.plan == "live" {
		a.same(t, c, query)
		return
	}
	c.refuses(t, joined(query), pattern+"|only a member can compute")
}
