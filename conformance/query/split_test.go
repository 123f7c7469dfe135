package query

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// newSplit has tables a and b in one database, which two members, x and y, both reach.
// Without those names a statement runs on the server alone.
func newSplit(t *testing.T, k *harness.Kind, setup ...string) (m harness.Mediator, alone func(string) (harness.Answer, error)) {
	t.Helper()
	x := harness.NewMember(t, "x", k, setup...)
	y := x
	y.Alias = "y"
	unsplit := strings.NewReplacer(" x.", " ", " y.", " ")
	return harness.Open(t, "mediator.dialect="+k.Name, x, y), func(query string) (harness.Answer, error) {
		return x.Direct().Try(t.Context(), unsplit.Replace(query))
	}
}

func TestWhatTheServerRejectsIsRejected(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		m, alone := newSplit(t, k,
			"CREATE TABLE a (id integer PRIMARY KEY, n integer, s varchar(9), d date, u integer NOT NULL UNIQUE)",
			"CREATE TABLE b (id integer PRIMARY KEY, m integer)",
			"INSERT INTO a VALUES (1, 1, 'p', '2024-01-01', 1), (2, 1, 'q', NULL, 2)", "INSERT INTO b VALUES (1, 2), (2, NULL)")
		for _, s := range append(harness.ReadStatements(t, "rejected/common.sql"), harness.ReadStatements(t, "rejected/"+k.Name+".sql")...) {
			query := strings.ReplaceAll(s.Text, "FROM ab", "FROM x.a JOIN y.b ON b.id = a.id")
			if _, err := alone(query); err == nil {
				t.Errorf("%s\nthe server answers", query)
			} else if _, ours := m.Live().Try(t.Context(), query); ours == nil {
				t.Errorf("%s\nanswered, where the server says: %v", query, err)
			}
		}
	})
}

func TestUsingGivesTheCommonType(t *testing.T) {
	t.Parallel()
	pairs := map[*harness.Kind][][2]string{
		harness.Postgres: {{"integer", "bigint"}, {"smallint", "integer"}, {"real", "double precision"}, {"integer", "numeric(12,2)"}, {"integer", "real"},
			{"numeric(6,1)", "numeric(12,2)"}, {"char(6)", "varchar(8)"}, {"char(6)", "text"}, {"char(6)", "char(8)"}, {"varchar(6)", "text"}},
		harness.MySQL: {{"integer", "bigint"}, {"integer", "decimal(12,2)"}, {"integer", "double"}, {"decimal(6,1)", "decimal(12,2)"}, {"char(6)", "varchar(8)"}},
	}
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		for _, pair := range pairs[k] {
			m, alone := newSplit(t, k, "CREATE TABLE a (k "+pair[0]+")", "CREATE TABLE b (k "+pair[1]+")",
				"INSERT INTO a VALUES ('30000'), ('1')", "INSERT INTO b VALUES ('30000'), ('2')")
			items := []string{"k", "concat(k, '.')"}
			if !strings.Contains(pair[0], "char") {
				items = append(items, "k / 7", "k * k * k")
			}
			joins := []string{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"}
			if k == harness.MySQL {
				joins = joins[:3]
			}
			for _, join := range joins {
				for _, from := range []string{"x.a " + join + " y.b USING (k)", "y.b NATURAL " + join + " x.a"} {
					for _, item := range items {
						query := "SELECT " + item + " FROM " + from
						want, wantErr := alone(query)
						got, err := m.Try(t.Context(), query)
						if diff := harness.DiffRows(got.Rows, want.Rows, false); (err == nil) != (wantErr == nil) || err == nil && diff != "" {
							t.Errorf("%s of %s: errors %v and %v; %s", query, pair, err, wantErr, diff)
						}
					}
				}
			}
		}
	})
}

func TestChoiceAmongMySQLTimestampsKeepsTheZone(t *testing.T) {
	t.Parallel()
	m, _ := newSplit(t, harness.MySQL, "CREATE TABLE a (id integer, at timestamp NULL)", "CREATE TABLE b (id integer)",
		"INSERT INTO a VALUES (1, '2024-03-01 00:00:00'), (2, '2024-03-01 05:30:00')", "INSERT INTO b VALUES (1)")
	for _, choice := range []string{"CASE WHEN b.id = 1 THEN at END", "coalesce(at, at)", "if(b.id = 1, at, NULL)", "greatest(at, at)", "(SELECT min(at) FROM x.a c WHERE c.id = a.id)"} {
		m.Expect(t, "SELECT a.id FROM x.a, y.b WHERE "+choice+" = '2024-03-01 00:00:00'", "1")
	}
}
