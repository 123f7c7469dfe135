package sqlgen

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func forDialects(t *testing.T, test func(*testing.T, Engine)) {
	for _, dialect := range []Engine{Postgres, MySQL} {
		t.Run(string(dialect), func(t *testing.T) { test(t, dialect) })
	}
}

func TestASeedRepeatsItsSchemaAndQueries(t *testing.T) {
	forDialects(t, func(t *testing.T, dialect Engine) {
		for seed := range uint64(20) {
			first, second := NewSchema(dialect, seed), NewSchema(dialect, seed)
			if !reflect.DeepEqual(first, second) {
				t.Fatalf("seed %d gave two schemas", seed)
			}
			for n := range 20 {
				q := first.Query(n)
				replayed := second.query(dice{replay: q.tape, record: &tape{}})
				if again := second.Query(n); again.SQL != q.SQL || replayed.SQL != q.SQL {
					t.Fatalf("seed %d, query %d:\n%s\nagain: %s\nreplayed: %s", seed, n, q.SQL, again.SQL, replayed.SQL)
				}
			}
		}
	})
}

func TestQueriesCoverTheGrammar(t *testing.T) {
	shared := []string{"LEFT JOIN", "RIGHT JOIN", "CROSS JOIN", "NATURAL", "USING (", "JOIN (t", "NOT EXISTS", "NOT IN (SELECT",
		"ALL (SELECT", "ANY (SELECT", "WITH RECURSIVE", "INTERSECT", "EXCEPT", "HAVING", "(DISTINCT", "ROWS BETWEEN", "RANGE BETWEEN",
		" WINDOW ", "OFFSET", "SELECT * ", "COLLATE", "INTERVAL"}
	own := map[Engine][]string{
		Postgres: {"FULL JOIN", "LATERAL", "DISTINCT ON", "FILTER", "(VALUES", "ANY($", "GROUPS BETWEEN", "string_agg"},
		MySQL:    {"?", "<=>", "group_concat", ".ci "},
	}
	forDialects(t, func(t *testing.T, dialect Engine) {
		var all strings.Builder
		for seed := range uint64(20) {
			s := NewSchema(dialect, seed)
			for n := range 50 {
				all.WriteString(s.Query(n).SQL)
			}
		}
		for _, construct := range append(own[dialect], shared...) {
			if !strings.Contains(all.String(), construct) {
				t.Errorf("no query holds %q", construct)
			}
		}
	})
}

// reportingForms has a pattern for each form of reports that the queries must go on having.
var reportingForms = map[Engine][]string{
	Postgres: {
		// Arrays and rows.
		`ARRAY\[r\d`, `ARRAY\(SELECT`, `array_agg\(`, `r\d+\.ia\b`, `\)\[\d\]`, `\)\[\d:`, ` @> `, ` && `, `array_remove\(`, `cardinality\(`,
		`ON r\d+\.\w+ = ANY \(r\d`, `<> ALL \([rC]`, `GROUP BY r\d+\.(ia|ta)\b`, `ROW\(`, `to_jsonb\(r\d+\)`, `json_agg\(r\d+ `,
		`count\(r\d+\.\*\)`, `count\(DISTINCT \(r\d+\.\w+, `, `\(r\d+ IS NULL`,
		// Functions that return rows.
		`FROM (unnest|generate_series)\(`, `LEFT JOIN LATERAL unnest\(`, `SELECT (unnest|generate_series)\(`, `WITH ORDINALITY`, `ROWS FROM`,
		`generate_subscripts`, `string_to_table`, `regexp_matches`, `regexp_split_to_table`, `jsonb_each`, `json_each`,
		`_array_elements`, `_object_keys`, `_to_record\(`, `_to_recordset\(`, `jsonb_path_query\(`,
		// Subtotals, statistics and clauses.
		`ROLLUP \(`, `CUBE \(`, `GROUPING SETS`, `GROUP BY DISTINCT`, `grouping\(`, `percentile_cont`, `percentile_disc`, `mode\(\)`,
		`json_object_agg`, `jsonb_object_agg`, `corr\(`, `covar_`, `regr_`, `WITH TIES`, `EXCLUDE (GROUP|TIES)`, `BETWEEN SYMMETRIC`,
		`ON \([^()]*\)\) r\d+ \(c`, `USING \(\w+\) AS r`,
		// JSON, ranges and addresses.
		`jsonb\) \|\| `, ` - CAST\('[^']*' AS text\)`, ` #- `, `jsonb_set`, `jsonb_insert`, `jsonb_strip_nulls`, `jsonb_pretty`,
		`jsonb_path_exists`, `int4range\(`, `ON r\d+\.(ir|dr) @> `, ` -\|- `, `multirange`, `OVERLAPS`, `r\d+\.ip [<>]`,
		// Functions.
		`'(today|yesterday|now)'`, `Feb|January`, `Europe/Paris' AS|EST'|Kathmandu' AS`, `month - 1 day|days ago`, `random\(\)`,
		`gen_random_uuid`, `clock_timestamp`, `regexp_match\(`, `regexp_split_to_array`, `to_number`, `quote_ident`, `format\('%I`, `log\(\d`,
		// Subqueries that only their member can plan.
		`TABLESAMPLE`, `FROM ONLY`, `xmlagg`,
	},
	MySQL: {`WITH ROLLUP`, `WITH TIES`, `JSON_TABLE`, `NESTED PATH`, `json_set`, `rand\(\)`, `uuid\(\)`, `_latin1`},
}

func TestQueriesCoverTheFormsOfReports(t *testing.T) {
	forDialects(t, func(t *testing.T, dialect Engine) {
		missing, readsTwice := each(reportingForms[dialect], regexp.MustCompile), false
		for seed := uint64(0); seed < 300 && len(missing) > 0; seed++ {
			s := NewSchema(dialect, seed)
			for n := range 50 {
				sql := s.Query(n).SQL
				missing = slices.DeleteFunc(missing, func(form *regexp.Regexp) bool { return form.MatchString(sql) })
				readsTwice = readsTwice || !strings.Contains(sql, "RECURSIVE") && strings.Count(sql, "cte1 r") > 1
			}
		}
		if len(missing) > 0 {
			t.Errorf("no query matches %q", missing)
		}
		if !readsTwice {
			t.Error("no query reads a CTE twice")
		}
	})
}

func TestShrinkKeepsTheFailureAndLittleElse(t *testing.T) {
	fails := func(q Query) bool { return strings.Contains(q.SQL, "LEFT JOIN") && strings.Contains(q.SQL, "HAVING") }
	s, n := NewSchema(Postgres, 1), 0
	for !fails(s.Query(n)) || len(s.Query(n).SQL) < 800 {
		n++
	}
	if q := s.Query(n).Shrink(1000, fails); !fails(q) || len(q.SQL) > 250 {
		t.Errorf("%s\nshrank to %s", s.Query(n).SQL, q.SQL)
	}
}
