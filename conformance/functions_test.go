package conformance

import (
	"fmt"
	"strings"
	"testing"
)

const invoicesJoin = "account a JOIN invoice i ON i.account_id = a.id"

// newFunctionMember loads files of testdata/functions. Only PostgreSQL has jsonb.
func newFunctionMember(t *testing.T, name string, k *kind, files ...string) member {
	m := newMember(t, name, k)
	m.compareByCodePoint(t)
	document := map[bool]string{true: "jsonb", false: "json"}[k == pg]
	for _, file := range files {
		for _, s := range readStatements(t, "functions/"+file+".sql") {
			m.Exec(t, strings.NewReplacer("{timestamp}", k.timestamp, "{json}", document).Replace(s.text))
		}
	}
	return m
}

func expectFunctionsAsOracle(t *testing.T, oracle client, dialect string) {
	forPlacements(t, rotations, func(t *testing.T, kinds []*kind) {
		m := open(t, "mediator.dialect="+dialect, newFunctionMember(t, "a", kinds[0], "a"), newFunctionMember(t, "b", kinds[1], "b"))
		m.take(t, "a")
		m.take(t, "b")
		for _, q := range readStatements(t, "functions/"+dialect+".sql") {
			t.Run(q.name, func(t *testing.T) {
				text := strings.ReplaceAll(q.text, "{join}", invoicesJoin)
				want := oracle.query(t, text)
				m.live().expectSame(t, want, text)
				m.copies().expectSame(t, want, text)
			})
		}
	})
}

func TestFunctionsMeanWhatPostgresSays(t *testing.T) {
	t.Parallel()
	expectFunctionsAsOracle(t, newFunctionMember(t, "oracle", pg, "a", "b").oracle(t), "postgres")
}

func TestFunctionsMeanWhatMariaDBSays(t *testing.T) {
	t.Parallel()
	oracle := newFunctionMember(t, "oracle", my, "a", "b").oracle(t)
	oracle.skipUnlessMariaDB(t)
	expectFunctionsAsOracle(t, oracle, "mysql")
}

func TestMySQLTimesPrintTheirDeclaredDecimals(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", my)
	a.Exec(t, "CREATE TABLE visit (id integer PRIMARY KEY, seen datetime(3))", "INSERT INTO visit VALUES (10, '2024-01-01 10:00:00.5'), (20, '2024-01-01')")
	m := open(t, "mediator.dialect=mysql; mediator.timezone=UTC", a, newFunctionMember(t, "b", sq, "b"))
	m.expect(t, "SELECT concat(v.seen, ' ', unix_timestamp(v.seen)) FROM visit v JOIN invoice i ON i.id = v.id ORDER BY i.id",
		"2024-01-01 10:00:00.500 1704103200.500", "2024-01-01 00:00:00.000 1704067200.000")
}

func TestPostgresFiltersItsOwnJSONB(t *testing.T) {
	t.Parallel()
	m := open(t, "", newFunctionMember(t, "a", pg, "a"), newFunctionMember(t, "b", sq, "b"))
	const query = "SELECT i.id FROM " + invoicesJoin + " WHERE a.meta @> $1 AND a.meta->>$2 = $3"
	m.expectWith(t, query, []any{`{"seats": 5}`, "plan", "Pro"}, "30")
	m.expectWith(t, query, []any{[]byte(`{}`), `'"?`, "Pro"})
	m.expectWith(t, query, []any{nil, "plan", "Pro"})
	if plan := m.query(t, "EXPLAIN "+query, "{}", "plan", "Pro"); !strings.Contains(fmt.Sprint(plan), `(t1."meta" @> $`) {
		t.Errorf("the filter is not sent to the member: %v", plan)
	}
}
