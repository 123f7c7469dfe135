package capture

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// Format 1 stored enums, citext and the like as plain text.
func TestSnapshotsOfFormat1RefuseWhatTheyCannotKnow(t *testing.T) {
	t.Parallel()
	down := harness.ClosedAddress(t)
	c := harness.Open(t, "pg=postgres://app@"+down+"/x; my=mysql://app@"+down+"/typedfix; "+keptOptions+storeOf(t, formatFile(t, "v1", "typed.store"))).FromSnapshots()
	c.Expect(t, "SELECT * FROM pg.t ORDER BY word", "2|low|IDA|jose|a", "1|high|Ida|José|b")
	c.Expect(t, "SELECT * FROM my.t", `1|high|a|{"a": 1}`, "2|low|z|[]")
	c.Expect(t, "SELECT p.s, count(*) FROM pg.t p JOIN my.t m ON m.e = p.s WHERE p.s = 'low' AND c::text = 'IDA' GROUP BY p.s", "low|1")
	for _, query := range []string{
		"SELECT id FROM pg.t ORDER BY s", "SELECT max(s) FROM pg.t", "SELECT id FROM pg.t WHERE s > 'low'", "SELECT id FROM pg.t WHERE c = 'ida'",
		"SELECT id FROM pg.t WHERE c LIKE 'i%'", "SELECT count(DISTINCT c) FROM pg.t", "SELECT id FROM pg.t WHERE n = 'jose'",
		"SELECT id FROM my.t ORDER BY e", "SELECT id FROM my.t ORDER BY s",
	} {
		c.Refuses(t, query, "take a new one")
	}
	c.Refuses(t, "SELECT id FROM pg.t WHERE word IN (SELECT word FROM my.t)", "word")
	if plan := strings.Join(c.Query(t, "EXPLAIN SELECT id FROM my.t").Rows, "\n"); !strings.Contains(plan, "take a new one") {
		t.Errorf("EXPLAIN does not say what the snapshot lacks:\n%s", plan)
	}
	c.Refuses(t, "SELECT json_agg(j) FROM my.t", "json")
}
