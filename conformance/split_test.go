package conformance

import (
	"strings"
	"testing"
)

// newSplit has tables a and b in one database, which two members, x and y, both reach.
// Without those names a statement runs on the server alone.
func newSplit(t *testing.T, k *kind, setup ...string) (m mediator, alone func(string) (answer, error)) {
	t.Helper()
	x := newMember(t, "x", k, setup...)
	y := x
	y.name = "y"
	unsplit := strings.NewReplacer(" x.", " ", " y.", " ")
	return open(t, "mediator.dialect="+k.name, x, y), func(query string) (answer, error) {
		return x.direct().try(t.Context(), unsplit.Replace(query))
	}
}

func TestWhatTheServerRejectsIsRejected(t *testing.T) {
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		m, alone := newSplit(t, k,
			"CREATE TABLE a (id integer PRIMARY KEY, n integer, s varchar(9), d date, u integer NOT NULL UNIQUE)",
			"CREATE TABLE b (id integer PRIMARY KEY, m integer)",
			"INSERT INTO a VALUES (1, 1, 'p', '2024-01-01', 1), (2, 1, 'q', NULL, 2)", "INSERT INTO b VALUES (1, 2), (2, NULL)")
		for _, s := range append(readStatements(t, "rejected/common.sql"), readStatements(t, "rejected/"+k.name+".sql")...) {
			query := strings.ReplaceAll(s.text, "FROM ab", "FROM x.a JOIN y.b ON b.id = a.id")
			if _, err := alone(query); err == nil {
				t.Errorf("%s\nthe server answers", query)
			} else if _, ours := m.live().try(t.Context(), query); ours == nil {
				t.Errorf("%s\nanswered, where the server says: %v", query, err)
			}
		}
	})
}

func TestUsingGivesTheCommonType(t *testing.T) {
	pairs := map[*kind][][2]string{
		pg: {{"integer", "bigint"}, {"smallint", "integer"}, {"real", "double precision"}, {"integer", "numeric(12,2)"}, {"integer", "real"},
			{"numeric(6,1)", "numeric(12,2)"}, {"char(6)", "varchar(8)"}, {"char(6)", "text"}, {"char(6)", "char(8)"}, {"varchar(6)", "text"}},
		my: {{"integer", "bigint"}, {"integer", "decimal(12,2)"}, {"integer", "double"}, {"decimal(6,1)", "decimal(12,2)"}, {"char(6)", "varchar(8)"}},
	}
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		for _, pair := range pairs[k] {
			m, alone := newSplit(t, k, "CREATE TABLE a (k "+pair[0]+")", "CREATE TABLE b (k "+pair[1]+")",
				"INSERT INTO a VALUES ('30000'), ('1')", "INSERT INTO b VALUES ('30000'), ('2')")
			items := []string{"k", "concat(k, '.')"}
			if !strings.Contains(pair[0], "char") {
				items = append(items, "k / 7", "k * k * k")
			}
			joins := []string{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"}
			if k == my {
				joins = joins[:3]
			}
			for _, join := range joins {
				for _, from := range []string{"x.a " + join + " y.b USING (k)", "y.b NATURAL " + join + " x.a"} {
					for _, item := range items {
						query := "SELECT " + item + " FROM " + from
						want, wantErr := alone(query)
						got, err := m.try(t.Context(), query)
						if diff := diffRows(got.rows, want.rows, false); (err == nil) != (wantErr == nil) || err == nil && diff != "" {
							t.Errorf("%s of %s: errors %v and %v; %s", query, pair, err, wantErr, diff)
						}
					}
				}
			}
		}
	})
}

func TestChoiceAmongMySQLTimestampsKeepsTheZone(t *testing.T) {
	m, _ := newSplit(t, my, "CREATE TABLE a (id integer, at timestamp NULL)", "CREATE TABLE b (id integer)",
		"INSERT INTO a VALUES (1, '2024-03-01 00:00:00'), (2, '2024-03-01 05:30:00')", "INSERT INTO b VALUES (1)")
	for _, choice := range []string{"CASE WHEN b.id = 1 THEN at END", "coalesce(at, at)", "if(b.id = 1, at, NULL)", "greatest(at, at)", "(SELECT min(at) FROM x.a c WHERE c.id = a.id)"} {
		m.expect(t, "SELECT a.id FROM x.a, y.b WHERE "+choice+" = '2024-03-01 00:00:00'", "1")
	}
}
