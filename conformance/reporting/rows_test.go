package reporting

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// The answer is PostgreSQL 15's, and the judge may be a later version.
func TestTheRowOfAJoinIsNeverNull(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.SQLite, "", nil)
	s.Expect(t, `SELECT j::text FROM item i LEFT JOIN (remark a JOIN remark b USING (sale_id)) j ON j.sale_id = i.id WHERE i.id = 2`, "(,,)")
}
