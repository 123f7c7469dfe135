package query

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// alone holds a member's table t, and a mediator that joins it to one row of another
// member. The member alone is the oracle.
type alone struct {
	harness.Mediator
	own harness.Member
}

// joinedToOne stands for the table t in a query of alone. With it, one.zero is a
// 0 that only the mediator knows.
const joinedToOne = "own.t JOIN other.one ON one.zero <= t.id"

func newAlone(t *testing.T, options string, own harness.Member) alone {
	t.Helper()
	const create, fill = "CREATE TABLE one (zero integer PRIMARY KEY)", "INSERT INTO one VALUES (0)"
	own.Alias = "own"
	own.Exec(t, create, fill)
	return alone{harness.Open(t, options, own, harness.NewMember(t, "other", harness.SQLite, create, fill)), own}
}

func (a alone) forPlans(t *testing.T, test func(*testing.T, harness.Client)) {
	a.ForPlans(t, joinedToOne, test)
}

var fromT = regexp.MustCompile(`\bFROM t\b`)

func joined(query string) string { return fromT.ReplaceAllString(query, "FROM "+joinedToOne) }

func (a alone) ask(t *testing.T, query string, args ...any) (harness.Answer, error) {
	return a.own.Direct().Try(t.Context(), strings.NewReplacer("own.", "", "other.", "").Replace(joined(query)), args...)
}

// same expects the member's rows of a query FROM t.
func (a alone) same(t *testing.T, c harness.Client, query string, args ...any) {
	t.Helper()
	want, err := a.ask(t, query, args...)
	if err != nil {
		t.Fatalf("%s\nthe member fails: %v", query, err)
	}
	got, err := c.Try(t.Context(), joined(query), args...)
	if err != nil {
		t.Errorf("%s %v\n%v", query, args, err)
	} else if diff := harness.DiffRows(got.Rows, want.Rows, harness.IsOrdered(query)); diff != "" {
		t.Errorf("%s %v\n%s", query, args, diff)
	}
}

// sameWhere tests a condition as the member's filter, as ours, and as a value.
func (a alone) sameWhere(t *testing.T, c harness.Client, condition string, args ...any) {
	t.Helper()
	for _, form := range []string{"SELECT id FROM t WHERE %s", "SELECT id FROM t WHERE NOT (%s)", "SELECT id FROM t WHERE zero = 1 OR %s", "SELECT id, %s FROM t"} {
		a.same(t, c, fmt.Sprintf(form, condition), args...)
	}
}

// bothFail expects an error of the member, and one of the mediator that matches pattern.
func (a alone) bothFail(t *testing.T, c harness.Client, pattern, query string, args ...any) {
	t.Helper()
	if _, err := a.ask(t, query, args...); err == nil {
		t.Fatalf("%s\nthe member answers", query)
	}
	_, err := c.Try(t.Context(), joined(query), args...)
	harness.ExpectError(t, query, err, pattern)
}

// sameOrRefused expects the member's rows where it computes, and else a refusal
// that matches pattern.
func (a alone) sameOrRefused(t *testing.T, c harness.Client, pattern, query string) {
	t.Helper()
	if c.Plan == "live" {
		a.same(t, c, query)
		return
	}
	c.Refuses(t, joined(query), pattern+"|only a member can compute")
}
