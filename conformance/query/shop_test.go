package query

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestShop(t *testing.T) {
	t.Parallel()
	s := fixture.LoadShop(t, 1)
	w1, w5 := s.Workloads[0], s.Workloads[4]

	t.Run("live", func(t *testing.T) {
		m := s.Open(t)
		s.ExpectOracleAnswers(t, m.Live())
		t.Run("W1 looks rows up", func(t *testing.T) { expectOnlyContributingRows(t, m.Live(), w1) })
	})
	t.Run("index of keys", func(t *testing.T) {
		m := s.OpenIndexed(t, false)
		s.ExpectOracleAnswers(t, m.Indexed())
		t.Run("W1 fetches only contributing rows", func(t *testing.T) {
			expectOnlyContributingRows(t, m.Indexed().Within("1s"), w1)
		})
		t.Run("W5 fetches no rows", func(t *testing.T) {
			report := m.Within("1s").ExpectSame(t, w5.Want, w5.Query).Report
			if report.Plan != "index" || report.Index != "purchases" {
				t.Errorf("the planner chose %s %s, want index purchases", report.Plan, report.Index)
			}
			harness.ExpectRowsFetched(t, report, map[string]int{"crm": 0, "sales": 0, "catalog": 0})
		})
	})
	t.Run("index with columns", func(t *testing.T) { s.ExpectOracleAnswers(t, s.OpenIndexed(t, true).Indexed()) })
	t.Run("snapshots with every member stopped", func(t *testing.T) {
		store := harness.NewStore(t)
		m := harness.Open(t, store, s.CRM, s.Catalog, s.Sales)
		for _, name := range []string{"crm", "catalog", "sales"} {
			m.TakeSnapshot(t, name)
		}
		harness.Check(t, m.DB.Close())
		s.ExpectOracleAnswers(t, harness.Open(t, store, s.CRM.Unreachable(t), s.Catalog.Unreachable(t), s.Sales.Unreachable(t)).FromSnapshots())
	})
}

func expectOnlyContributingRows(t *testing.T, c harness.Client, w1 fixture.Workload) {
	t.Helper()
	products := map[string]bool{}
	for _, r := range w1.Want.Rows {
		products[strings.Split(r, "|")[2]] = true
	}
	report := c.ExpectSame(t, w1.Want, w1.Query).Report
	harness.ExpectRowsFetched(t, report, map[string]int{"crm": 1, "sales": len(w1.Want.Rows), "catalog": len(products)})
}
