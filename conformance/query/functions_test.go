package query

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const invoicesJoin = "account a JOIN invoice i ON i.account_id = a.id"

// newFunctionMember loads files of testdata/functions. Only PostgreSQL has jsonb.
func newFunctionMember(t *testing.T, name string, k *harness.Kind, files ...string) harness.Member {
	m := harness.NewMember(t, name, k)
	m.CompareByCodePoint(t)
	document := "json"
	if k == harness.Postgres {
		document = "jsonb"
	}
	for _, file := range files {
		for _, s := range harness.ReadStatements(t, "functions/"+file+".sql") {
			m.Exec(t, strings.NewReplacer("{timestamp}", k.Timestamp, "{json}", document).Replace(s.Text))
		}
	}
	return m
}

func expectFunctionsAsOracle(t *testing.T, oracle harness.Client, dialect string) {
	harness.ForPlacements(t, harness.Rotations, func(t *testing.T, kinds []*harness.Kind) {
		m := harness.Open(t, "mediator.dialect="+dialect, newFunctionMember(t, "a", kinds[0], "a"), newFunctionMember(t, "b", kinds[1], "b"))
		m.TakeSnapshot(t, "a")
		m.TakeSnapshot(t, "b")
		for _, q := range harness.ReadStatements(t, "functions/"+dialect+".sql") {
			t.Run(q.Name, func(t *testing.T) {
				text := strings.ReplaceAll(q.Text, "{join}", invoicesJoin)
				want := oracle.Query(t, text)
				m.Live().ExpectSame(t, want, text)
				m.FromSnapshots().ExpectSame(t, want, text)
			})
		}
	})
}

func TestFunctionsMeanWhatPostgresSays(t *testing.T) {
	t.Parallel()
	expectFunctionsAsOracle(t, newFunctionMember(t, "oracle", harness.Postgres, "a", "b").Oracle(t), "postgres")
}

func TestFunctionsMeanWhatMariaDBSays(t *testing.T) {
	t.Parallel()
	oracle := newFunctionMember(t, "oracle", harness.MySQL, "a", "b").Oracle(t)
	oracle.SkipUnlessMariaDB(t)
	expectFunctionsAsOracle(t, oracle, "mysql")
}

func TestMySQLTimesPrintTheirDeclaredDecimals(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.MySQL)
	a.Exec(t, "CREATE TABLE visit (id integer PRIMARY KEY, seen datetime(3))", "INSERT INTO visit VALUES (10, '2024-01-01 10:00:00.5'), (20, '2024-01-01')")
	m := harness.Open(t, "mediator.dialect=mysql; mediator.timezone=UTC", a, newFunctionMember(t, "b", harness.SQLite, "b"))
	m.Expect(t, "SELECT concat(v.seen, ' ', unix_timestamp(v.seen)) FROM visit v JOIN invoice i ON i.id = v.id ORDER BY i.id",
		"2024-01-01 10:00:00.500 1704103200.500", "2024-01-01 00:00:00.000 1704067200.000")
}

func TestPostgresFiltersItsOwnJSONB(t *testing.T) {
	t.Parallel()
	m := harness.Open(t, "", newFunctionMember(t, "a", harness.Postgres, "a"), newFunctionMember(t, "b", harness.SQLite, "b"))
	const query = "SELECT i.id FROM " + invoicesJoin + " WHERE a.meta @> $1 AND a.meta->>$2 = $3"
	m.ExpectWith(t, query, []any{`{"seats": 5}`, "plan", "Pro"}, "30")
	m.ExpectWith(t, query, []any{[]byte(`{}`), `'"?`, "Pro"})
	m.ExpectWith(t, query, []any{nil, "plan", "Pro"})
	if plan := m.Query(t, "EXPLAIN "+query, "{}", "plan", "Pro"); !strings.Contains(fmt.Sprint(plan), `(t1."meta" @> $`) {
		t.Errorf("the filter is not sent to the member: %v", plan)
	}
}
