package differential

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/conformance/internal/sqlgen"
	"github.com/mediator/mediator/driver"
)

// shrinkAttempts bounds the work on one failure.
const shrinkAttempts = 400

// allowedErrors are the only errors that a plan may give where the oracle answers.
var allowedErrors = []struct {
	pattern *regexp.Regexp
	outcome string
}{
	{regexp.MustCompile(`plan = index, but no join index can answer`), "no index matches"},
	// The generator makes this rare and not impossible. SQL leaves open which
	// rows a value is computed for, and so whether it arises.
	{regexp.MustCompile(`(?i)(smallint|integer|bigint)( value is)? out of range`), "integer overflow"},
	// The docs list these refusals.
	{regexp.MustCompile(`a subquery on both sides' columns in the ON of a FULL JOIN is not supported`), "refused a subquery in a full join's ON"},
	{regexp.MustCompile(`a volatile function in the ON of a FULL JOIN is not supported`), "refused a volatile function in a full join's ON"},
	{regexp.MustCompile(`twice, since it depends on an outer query and has a volatile function`), "refused a volatile CTE that is correlated"},
}

// needsMember matches the refusal of a subquery that only a member can plan, by a plan that reads none.
var needsMember = regexp.MustCompile(`no member can run the subquery: .*(snapshot|index)`)

// varyingWords are the words of an error that change with the query.
var varyingWords = regexp.MustCompile(`\S*[\d"']\S*`)

// The outcomes other than an allowed error.
const equal, wrong = "equal", "wrong"

// verdict is how one plan did on one query.
type verdict struct {
	outcome string
	// symptom stays the same while a failing query shrinks.
	symptom, detail string
}

// try runs the schema's nth query under every plan. Empty answers prove little
// and are common, so it passes over most of them without counting them.
func (w *world) try(t *testing.T, n int, sum tally) {
	q := w.Query(n)
	want, err := w.ask(t.Context(), harness.Client{On: w.oracle}, q)
	if err == nil && len(want.Rows) == 0 && n%3 != 0 {
		return
	}
	sum[generated]++
	if err != nil {
		sum[fmt.Sprintf("skipped, as the oracle says: %.60s", varyingWords.ReplaceAllString(err.Error(), "_"))]++
		return
	}
	if len(want.Rows) > 0 {
		sum[withRows]++
	}
	for _, plan := range differentialPlans {
		v := w.judge(t.Context(), plan.name, q, want)
		if w.overruled(t, plan.name, q, v) {
			t.Logf("MySQL agrees with the %s plan and MariaDB does not: SEED=%d ONLY=mysql/%d", plan.name, w.seed, n)
			v.outcome = "equal to MySQL, where MariaDB differs"
		}
		sum[plan.name+": "+v.outcome]++
		if v.outcome == wrong {
			sum[failed]++
			t.Error(w.describe(t, n, plan.name, v))
			return
		}
	}
}

// overruled reports whether the referee gives the rows that v calls wrong.
func (w *world) overruled(t *testing.T, plan string, q sqlgen.Query, v verdict) bool {
	if v.symptom != "rows" {
		return false
	}
	second, ok := w.askReferee(t, q)
	if !ok {
		return false
	}
	got, err := w.ask(t.Context(), harness.Client{On: w.DB, Plan: plan}, q)
	return err == nil && harness.DiffRows(got.Rows, second.Rows, q.Ordered) == ""
}

// ask reads an answer in a form that is the same for equal answers.
func (w *world) ask(ctx context.Context, c harness.Client, q sqlgen.Query) (a harness.Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	var rows []harness.Row
	a.Columns, rows, err = harness.ReadRows(c.On.QueryContext(driver.WithReport(c.Context(ctx), &a.Report), q.SQL, q.Args...))
	for _, r := range rows {
		for i, cell := range r {
			if cell == 0.0 {
				r[i] = 0.0 // Zero and minus zero are equal, so either may stand for both.
			}
		}
	}
	a.Rows = harness.FormatRows(rows)
	return a, err
}

func (w *world) judge(ctx context.Context, plan string, q sqlgen.Query, want harness.Answer) verdict {
	if plan == "index" && !q.MayUseIndex() {
		// The refusal is costly: every index catches up, and the query is planned again after each.
		return verdict{outcome: "no index has its tables"}
	}
	got, err := w.ask(ctx, harness.Client{On: w.DB, Plan: plan}, q)
	if err != nil {
		if q.NeedsMember && plan != "live" && needsMember.MatchString(err.Error()) {
			return verdict{outcome: "refused a subquery that needs its member"}
		}
		for _, excuse := range allowedErrors {
			if excuse.pattern.MatchString(err.Error()) {
				return verdict{outcome: excuse.outcome}
			}
		}
		cause := err.Error()[strings.LastIndex(err.Error(), ": ")+1:]
		return verdict{wrong, "error" + varyingWords.ReplaceAllString(cause, ""), "error: " + err.Error()}
	}
	if diff := harness.DiffRows(got.Rows, want.Rows, q.Ordered); diff != "" {
		return verdict{wrong, "rows", diff}
	}
	if !slices.Equal(got.Columns, want.Columns) {
		return verdict{wrong, "columns", fmt.Sprintf("columns %q, want %q", got.Columns, want.Columns)}
	}
	if got.Report.Plan != plan {
		// A query of no table has one plan, whichever is asked for.
		return verdict{outcome: equal + ", but by the " + got.Report.Plan + " plan"}
	}
	return verdict{outcome: equal}
}

// describe shrinks a failing query, and tells all that it takes to repeat it.
func (w *world) describe(t *testing.T, n int, plan string, v verdict) string {
	ctx, whole := t.Context(), w.Query(n)
	q := whole.Shrink(shrinkAttempts, func(q sqlgen.Query) bool {
		want, err := w.ask(ctx, harness.Client{On: w.oracle}, q)
		if err != nil {
			return false
		}
		next := w.judge(ctx, plan, q, want)
		if next.symptom != v.symptom {
			return false
		}
		v = next
		return true
	})
	var b strings.Builder
	fmt.Fprintf(&b, "the %s plan fails; rerun: make differential SEED=%d ONLY=%s/%d\n", plan, w.seed, w.Dialect, n)
	fmt.Fprintf(&b, "query: %s %v\n%s\n", q.SQL, q.Args, v.detail)
	if w.overruled(t, plan, q, v) {
		fmt.Fprintln(&b, "MySQL agrees with the plan on this shrunk query; on the whole one it differs or fails")
	}
	fmt.Fprintf(&b, "shrunk from: %s %v\n", whole.SQL, whole.Args)
	if _, rows, err := harness.ReadRows(w.DB.QueryContext(ctx, "EXPLAIN "+q.SQL+harness.Using("plan = "+plan), q.Args...)); err == nil {
		fmt.Fprintf(&b, "plan: %s\n", strings.Join(harness.FormatRows(rows), "\n"))
	}
	for _, table := range w.Tables {
		if q.Names(table) {
			fmt.Fprintf(&b, "in %s (%s): %s%s\n", table.Member.Name, table.Member.Engine, table.Create(), table.Change())
		}
	}
	if plan == "index" {
		for _, index := range w.Indexes {
			fmt.Fprintln(&b, index.Create)
		}
	}
	return b.String()
}
