package reporting

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// TestFrameExclusion crosses each exclusion with every shape of frame.
func TestFrameExclusion(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", []harness.Statement{{Name: "in own", Text: `CREATE TABLE step AS
		SELECT n AS id, n / 14 AS part, nullif(n * n / 40 % 9, 4) AS k, nullif(n % 7, 3) AS v, sqrt(n) AS f FROM generate_series(1, 29) n`}})
	const calls = "count(*), sum(v), avg(v), min(v), max(v::text), sum(f), corr(f, v), var_pop(v), bit_xor(v), bool_or(v > 4), sum(v * interval '1 day'), " +
		"array_agg(id), count(v) FILTER (WHERE id > 9), first_value(id), last_value(id), nth_value(id, 2), nth_value(id, v + 1)"
	// The rows are put in one order first, so that ties do not leave the answer open.
	const query = "SELECT id, %s OVER w FROM (SELECT * FROM step ORDER BY part, k, id OFFSET 0) t WINDOW w AS (PARTITION BY part ORDER BY k %s)"
	items := strings.ReplaceAll(calls, "), ", ") OVER w, ")
	bounds := []string{"UNBOUNDED PRECEDING", "3 PRECEDING", "1 PRECEDING", "CURRENT ROW", "1 FOLLOWING", "4 FOLLOWING", "UNBOUNDED FOLLOWING"}
	for _, unit := range []string{"ROWS", "RANGE", "GROUPS"} {
		for i, start := range bounds[:len(bounds)-1] {
			for _, end := range bounds[max(i, 1):] {
				for _, exclusion := range []string{"CURRENT ROW", "GROUP", "TIES"} {
					frame := fmt.Sprintf("%s BETWEEN %s AND %s EXCLUDE %s", unit, start, end, exclusion)
					s.compare(t, harness.Statement{Name: "live", Text: fmt.Sprintf(query, items, frame)})
				}
			}
		}
	}
	s.compare(t, harness.Statement{Name: "live", Text: `SELECT s.id, sum(s.id) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW),
		sum(s.id) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE NO OTHERS), sum(s.id) OVER (RANGE CURRENT ROW EXCLUDE GROUP),
		sum(s.id) OVER (RANGE CURRENT ROW EXCLUDE TIES), rank() OVER (ORDER BY i.id ROWS CURRENT ROW EXCLUDE GROUP) FROM item i JOIN sale s ON s.item_id = i.id`})
}

// Frames this wide are not added up row by row, so only their last digits may differ.
func TestExclusionFromWideFramesOfFloats(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	const query = `SELECT n, round(total), round(slope::numeric, 9) FROM (
		SELECT n, sum(n::float8) OVER w AS total, regr_slope(3 * n + 1, n) OVER w AS slope FROM item i, generate_series(1, 20000) n WHERE i.id = 1
		WINDOW w AS (ORDER BY n ROWS BETWEEN 4000 PRECEDING AND 4000 FOLLOWING EXCLUDE CURRENT ROW)) t WHERE n IN (1, 9000) ORDER BY n`
	s.Live().Expect(t, query, "1|8.006e+06|3.000000000", "9000|7.2e+07|3.000000000")
}
