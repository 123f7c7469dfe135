package differential

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/conformance/internal/sqlgen"
)

var (
	firstSeed  = flag.Uint64("differential.seed", harness.Seed(), "the seed of the first random schema")
	queryCount = flag.Int("differential.queries", 400, "how many random queries to run, over both dialects")
	onlyQuery  = flag.String("differential.only", "", "run one query of the first schema, such as postgres/17")
)

const (
	// A run spreads its queries over at least minSchemas in each dialect.
	minSchemas, maxQueriesPerSchema = 3, 400
	// maxFailures ends a schema's run.
	maxFailures = 5
)

// The plans that must all give the oracle's answer, and the least percentage of
// the queries on which each must be compared with it.
var differentialPlans = []struct {
	name  string
	share int
}{{"live", 93}, {"index", 35}, {"snapshot", 93}}

func TestDifferential(t *testing.T) {
	t.Parallel()
	for _, dialect := range []sqlgen.Engine{sqlgen.Postgres, sqlgen.MySQL} {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			if dialect == sqlgen.MySQL {
				harness.NewMember(t, "probe", harness.MySQL).Direct().SkipUnlessMariaDB(t)
			}
			if *onlyQuery != "" {
				runOnlyQuery(t, dialect)
			} else {
				runQueries(t, dialect, *queryCount/2)
			}
		})
	}
}

func runOnlyQuery(t *testing.T, dialect sqlgen.Engine) {
	var n int
	if _, err := fmt.Sscanf(*onlyQuery, string(dialect)+"/%d", &n); err != nil {
		t.Skipf("%q names no query of this dialect", *onlyQuery)
	}
	sum := tally{}
	newWorld(t, dialect, *firstSeed).try(t, n, sum)
	t.Log(sum)
}

func runQueries(t *testing.T, dialect sqlgen.Engine, count int) {
	var mu sync.Mutex
	sum := tally{}
	t.Cleanup(func() { sum.expectEnough(t) })
	perSchema := min(maxQueriesPerSchema, (count+minSchemas-1)/minSchemas)
	for seed, left := *firstSeed, count; left > 0; seed, left = seed+1, left-perSchema {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			own := tally{}
			// A parallel test stays in memory until the run ends, and so would its world.
			t.Run("queries", func(t *testing.T) {
				w := newWorld(t, dialect, seed)
				for n := 0; own[generated] < min(left, perSchema) && own[failed] < maxFailures; n++ {
					w.try(t, n, own)
				}
			})
			mu.Lock()
			defer mu.Unlock()
			for what, n := range own {
				sum[what] += n
			}
		})
	}
}

// expectEnough fails a run that compared too little to prove much.
func (sum tally) expectEnough(t *testing.T) {
	t.Logf("%s:%s", t.Name(), sum)
	for _, plan := range differentialPlans {
		if n := sum[plan.name+": "+equal]; n*100 < sum[generated]*plan.share {
			t.Errorf("the %s plan gave the oracle's answer to %d of %d queries, want %d%%", plan.name, n, sum[generated], plan.share)
		}
	}
	if sum[withRows]*2 < sum[generated] {
		t.Errorf("only %d of %d queries have any rows", sum[withRows], sum[generated])
	}
}

// What a tally counts, beside each plan's outcomes and the oracle's errors.
const (
	generated = "queries"
	withRows  = "queries with rows"
	failed    = "queries that failed"
)

type tally map[string]int

func (sum tally) String() string {
	var b strings.Builder
	for _, what := range slices.Sorted(maps.Keys(sum)) {
		fmt.Fprintf(&b, "\n%7d %s", sum[what], what)
	}
	return b.String()
}
