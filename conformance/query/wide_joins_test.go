package query

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testdb"
)

func TestSixtyTablesJoin(t *testing.T) {
	t.Parallel()
	oracle := harness.NewMember(t, "oracle", harness.Postgres)
	for n := range testdb.WideTables {
		oracle.Exec(t, testdb.WideTable(n)...)
	}
	var queries []harness.Statement
	for _, join := range testdb.WideJoins() {
		queries = append(queries, harness.Statement{Name: join.Shape, Text: join.Query})
	}
	// PostgreSQL takes long to search these join orders, or to compile such a plan.
	_, session := harness.Mediator{DB: oracle.DB}.Begin(t)
	session.Exec(t, "SET LOCAL join_collapse_limit = 1; SET LOCAL jit = off")
	answers := session.Answers(t, queries)
	for name, run := range map[string]int{"alternating": 1, "twenty in a row": 20} {
		t.Run(name, func(t *testing.T) {
			members := []harness.Member{harness.NewMember(t, "a", harness.Postgres), harness.NewMember(t, "b", harness.MySQL), harness.NewMember(t, "c", harness.SQLite)}
			for n := range testdb.WideTables {
				members[n/run%len(members)].Exec(t, testdb.WideTable(n)...)
			}
			m := harness.Open(t, "", members...)
			for _, member := range members {
				m.TakeSnapshot(t, member.Alias)
			}
			for i, q := range queries {
				t.Run(q.Name, func(t *testing.T) {
					if len(answers[i].Rows) == 0 {
						t.Fatal("the query finds nothing, so it shows nothing")
					}
					if sent := statementsOf(m.Live().ExpectSame(t, answers[i], q.Text)); sent > testdb.WideTables {
						t.Errorf("%d statements", sent)
					}
					expectNoCrossProduct(t, m.Live(), q.Text)
					m.FromSnapshots().ExpectSame(t, answers[i], q.Text)
				})
			}
		})
	}
}
