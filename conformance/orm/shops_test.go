package orm

import (
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// forShops runs test on the tables of testdata/orms, in each dialect and spread.
func forShops(t *testing.T, test func(*testing.T, fixture.Spread)) {
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, dialect *harness.Kind) {
		t.Parallel()
		fixture.ForSpreads(t, dialect, func(t *testing.T, s fixture.Spread) {
			fixture.LoadSpread(t, "orms/tables.sql", s.Member)
			if crm := s.Member("crm"); dialect == harness.Postgres && crm.Kind == harness.MySQL {
				// A DATETIME would drop the offset, as PostgreSQL's timestamp does.
				crm.Exec(t, "ALTER TABLE customers MODIFY created_at timestamp(6) NULL")
			}
			test(t, s)
		})
	})
}

// One dialect misreads the other's literals for these.
var (
	awkwardName  = `Zoë O'Neil C:\new 😀 ?`
	awkwardBytes = []byte{0, 1, '\\', '\'', 0xff}
	awkwardTime  = time.Date(2024, 3, 1, 23, 30, 0, 123e6, time.FixedZone("", 5*60*60))
)
