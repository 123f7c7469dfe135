package query

import (
	"database/sql"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// The tables of testdata/planned are small and rich in NULLs, duplicates and
// text that differs only in case, accent or padding. Wherever they live, a
// planned query answers as one server holding them all does.
var (
	plannedMembers = []string{"a", "b", "c"}
	plannedViews   = []string{
		`CREATE VIEW assignment AS SELECT p.name AS who, t.id AS task_id, t.hours, t.project_code
			FROM a.person p JOIN b.task t ON t.person_id = p.id`,
		"CREATE VIEW workload AS SELECT who, sum(hours) AS total FROM assignment GROUP BY who",
	}
	plannedIndexes = []string{
		"CREATE JOIN INDEX work ON a.person p JOIN b.task t ON t.person_id = p.id",
		"CREATE JOIN INDEX funding ON b.task t JOIN c.project j ON j.code = t.project_code INCLUDE (*)",
	}
)

func postgresOracle(t *testing.T) harness.Client {
	oracle := harness.NewMember(t, "oracle", harness.Postgres)
	for _, name := range plannedMembers {
		oracle.Exec(t, "CREATE SCHEMA "+name)
		oracle.LoadFile(t, "planned/"+name, "SET LOCAL search_path = "+name+"; ")
	}
	oracle.Exec(t, plannedViews...)
	return oracle.Direct()
}

func openPlanned(t *testing.T, kinds []*harness.Kind, options string, prepare func(harness.Member)) harness.Mediator {
	var members []harness.Member
	for i, name := range plannedMembers {
		m := harness.NewMember(t, name, kinds[i])
		prepare(m)
		m.LoadFile(t, "planned/"+name, "")
		members = append(members, m)
	}
	return harness.Open(t, options, members...)
}

func expectFileAsOracle(t *testing.T, c, oracle harness.Client, file string) {
	for _, q := range harness.ReadStatements(t, "planned/"+file+".sql") {
		t.Run(file+"/"+q.Name, func(t *testing.T) { c.ExpectSame(t, oracle.Query(t, q.Text), q.Text) })
	}
}

func TestPlannedQueriesMeanWhatPostgresSays(t *testing.T) {
	t.Parallel()
	oracle := postgresOracle(t)
	expectAll := func(t *testing.T, c harness.Client) {
		for _, file := range []string{"joins", "expressions", "grouping", "indexed", "subqueries", "found"} {
			expectFileAsOracle(t, c, oracle, file)
		}
		expectParametersAsOracle(t, c, oracle)
	}
	harness.ForPlacements(t, harness.Sample(t, 2, append([][]*harness.Kind{{harness.Postgres, harness.Postgres, harness.Postgres}}, harness.Rotations...)), func(t *testing.T, kinds []*harness.Kind) {
		m := openPlanned(t, kinds, "", func(harness.Member) {})
		for _, view := range plannedViews {
			m.Exec(t, view)
		}
		t.Run("live", func(t *testing.T) { expectAll(t, m.Live()) })
		for _, index := range plannedIndexes {
			m.Exec(t, index)
		}
		t.Run("index", func(t *testing.T) { expectFileAsOracle(t, m.Indexed(), oracle, "indexed") })
		t.Run("auto", func(t *testing.T) { expectAll(t, m.Within("1h")) })
	})
}

// expectParametersAsOracle runs each text with several arguments, since a
// cached plan must not keep the first ones.
func expectParametersAsOracle(t *testing.T, c, oracle harness.Client) {
	const from = " FROM a.person p JOIN b.task t ON t.person_id = p.id "
	morning := time.Date(2024, 1, 15, 9, 30, 0, 0, time.UTC)
	for _, q := range []struct {
		name, text string
		runs       [][]any
	}{
		{"key", "SELECT t.id" + from + "WHERE p.id = $1", [][]any{{1}, {3}, {"3"}, {4}, {nil}}},
		{"text", "SELECT t.id" + from + "WHERE p.name = $1", [][]any{{"ann"}, {"Ann"}, {"o'neil"}, {`\' OR 1=1 -- `}}},
		{"pattern", "SELECT t.id" + from + "WHERE t.note LIKE $1", [][]any{{"f%"}, {"%lan"}, {"%"}}},
		{"decimal", "SELECT t.id" + from + "WHERE t.cost = $1", [][]any{{"100.10"}, {0.2}, {75}}},
		{"float", "SELECT t.id" + from + "WHERE t.weight < $1", [][]any{{0.5}, {2}}},
		{"time", "SELECT t.id" + from + "WHERE t.done_at >= $1", [][]any{{morning}, {morning.Add(time.Microsecond)}, {"2024-02-29"}}},
		{"list", "SELECT t.id" + from + "WHERE t.hours NOT IN ($1, $2)", [][]any{{8, 3}, {8, nil}}},
		{"reused", "SELECT t.id" + from + "WHERE p.id = $2 OR t.hours = $2 OR t.id = $1", [][]any{{10, 3}, {3, 1}}},
		{"selected", "SELECT t.id, t.hours + $1 AS more, p.name || $2 AS label" + from, [][]any{{1, "!"}, {nil, "?"}}},
		{"limit", "SELECT t.id" + from + "ORDER BY t.id LIMIT $1 OFFSET $2", [][]any{{2, 0}, {5, 3}, {0, 0}}},
		{"having", "SELECT p.id" + from + "GROUP BY p.id HAVING count(*) > $1", [][]any{{0}, {2}}},
	} {
		t.Run("parameters/"+q.name, func(t *testing.T) {
			for _, args := range q.runs {
				c.ExpectSame(t, oracle.Query(t, q.text, args...), q.text, args...)
			}
		})
	}
}

func TestPlannedQueriesMeanWhatMySQLSays(t *testing.T) {
	t.Parallel()
	binary := func(m harness.Member) { m.CompareByCodePoint(t) }
	oracle := harness.NewMember(t, "oracle", harness.MySQL)
	binary(oracle)
	for _, name := range plannedMembers {
		oracle.LoadFile(t, "planned/"+name, "")
	}
	harness.ForPlacements(t, harness.Sample(t, 2, harness.Rotations), func(t *testing.T, kinds []*harness.Kind) {
		m := openPlanned(t, kinds, "mediator.dialect=mysql", binary)
		expectFileAsOracle(t, m.Live(), oracle.Direct(), "mysql")
		t.Run("where MySQL differs", func(t *testing.T) {
			oracle.Direct().SkipUnlessMariaDB(t)
			expectFileAsOracle(t, m.Live(), oracle.Direct(), "found_mysql")
		})
	})
}

func TestMySQLDialectKeepsAColumnCaseInsensitive(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "mediator.dialect=mysql")
	f.Expect(t, "SELECT id FROM away.child WHERE name = 'CY'", "10")
	f.ForPlans(t, fixture.FamilyJoin, func(t *testing.T, c harness.Client) {
		c.Expect(t, fixture.ChildIDs+" WHERE c.name = 'CY'", "10")
		c.ExpectWith(t, fixture.ChildIDs+" WHERE c.name <> ?", []any{"CY"}, "20")
		c.Expect(t, fixture.ChildIDs+" WHERE p.name = 'ANN'")
	})
}

func TestPlannedQueriesFailWherePostgresDoes(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	for query, pattern := range map[string]string{
		"SELECT p.id / (c.id - 10) FROM " + fixture.FamilyJoin:                    "division by zero",
		"SELECT c.id + 9223372036854775807 FROM " + fixture.FamilyJoin:            "out of range",
		"SELECT c.name::integer FROM " + fixture.FamilyJoin:                       "cy|di",
		"SELECT name FROM " + fixture.FamilyJoin:                                  "ambiguous",
		"SELECT c.missing FROM " + fixture.FamilyJoin:                             "missing",
		"SELECT c.name, count(*) FROM " + fixture.FamilyJoin + " GROUP BY p.name": "GROUP BY",
		"SELECT no_such_function(c.id) FROM " + fixture.FamilyJoin:                "no_such_function",
		"SELECT c.id FROM " + fixture.FamilyJoin + " WHERE c.id = = 1":            `line 1\b.*column \d+`,
	} {
		f.Refuses(t, query, pattern)
	}
}

func TestUnsupportedSQLIsRefusedByName(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	f.Refuses(t, "SELECT p.id FROM "+fixture.FamilyJoin+", ROWS FROM (nothing_known(p.id)) r", "nothing_known")
	f.Refuses(t, "SELECT xmlagg(p.id) FROM "+fixture.FamilyJoin, "xmlagg")
}

func TestPlannedQueriesMeanTheSameOnSnapshots(t *testing.T) {
	t.Parallel()
	oracle := postgresOracle(t)
	harness.ForPlacements(t, harness.Sample(t, 2, harness.Rotations), func(t *testing.T, kinds []*harness.Kind) {
		m := openPlanned(t, kinds, "", func(harness.Member) {})
		for _, view := range plannedViews {
			m.Exec(t, view)
		}
		for _, name := range plannedMembers {
			m.TakeSnapshot(t, name)
		}
		for _, file := range []string{"joins", "expressions", "grouping", "indexed", "subqueries"} {
			expectFileAsOracle(t, m.FromSnapshots(), oracle, file)
		}
		expectParametersAsOracle(t, m.FromSnapshots(), oracle)
	})
}

func TestReadCommittedTransactionMeansWhatPostgresSays(t *testing.T) {
	t.Parallel()
	oracle := postgresOracle(t)
	harness.ForPlacements(t, [][]*harness.Kind{{harness.Postgres, harness.MySQL, harness.Postgres}, {harness.MySQL, harness.Postgres, harness.MySQL}}, func(t *testing.T, kinds []*harness.Kind) {
		m := openPlanned(t, kinds, "", func(harness.Member) {})
		m.ExecAll(t, plannedViews...)
		_, inside := m.BeginWith(t, sql.TxOptions{Isolation: sql.LevelReadCommitted})
		for _, name := range plannedMembers {
			inside.Verbatim(name).Query(t, "SELECT 1")
		}
		for _, file := range []string{"joins", "subqueries"} {
			expectFileAsOracle(t, inside.Live(), oracle, file)
		}
	})
}
