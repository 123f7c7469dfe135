package query

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// These functions are the user's own, so the mediator will never compute them itself.
var postgresFunctions = []string{
	"CREATE FUNCTION public.shout(text) RETURNS text IMMUTABLE RETURN upper($1) || '!'",
	"CREATE FUNCTION public.raised(numeric, int) RETURNS numeric IMMUTABLE RETURN $1 * 2 + $2",
	"CREATE FUNCTION public.or_none(text) RETURNS text IMMUTABLE RETURN coalesce($1, 'none')",
	"CREATE FUNCTION public.lucky() RETURNS int IMMUTABLE RETURN 3",
}

const personTasks = " FROM a.person p JOIN b.task t ON t.person_id = p.id "

func TestMembersComputeWhatWeLack(t *testing.T) {
	t.Parallel()
	oracle := postgresOracle(t)
	for _, f := range postgresFunctions {
		oracle.Exec(t, f)
	}
	m := openPlanned(t, []*harness.Kind{harness.Postgres, harness.MySQL, harness.SQLite}, "", func(m harness.Member) {
		if m.Kind == harness.Postgres {
			m.Exec(t, postgresFunctions...)
		}
	})
	m.Exec(t, plannedIndexes[0])
	m.TakeSnapshot(t, "a")
	m.TakeSnapshot(t, "b")
	expectFileAsOracle(t, m.Client, oracle, "computed")
	for query, args := range map[string][]any{
		"SELECT t.id, raised(p.salary, $1) AS pay" + personTasks + "WHERE raised(p.salary, $1) > 9000":       {1, 5000, nil},
		"SELECT t.id" + personTasks + "WHERE to_tsvector('simple', p.name) @@ plainto_tsquery('simple', $1)": {"ANN", "bob", `'); --`},
		"SELECT t.id, raised(p.salary, $1) FROM b.task t LEFT JOIN a.person p ON p.id = t.person_id":         {1, 2},
	} {
		for _, arg := range args {
			m.ExpectSame(t, oracle.Query(t, query, arg), query, arg)
		}
	}
	const correlated = "SELECT (SELECT max(raised(p.salary, g.grade)) FROM a.badge g)" + personTasks
	m.ExpectSame(t, oracle.Query(t, correlated), correlated)
	const view = "CREATE VIEW loud AS SELECT t.id, shout(p.name) AS name" + personTasks
	oracle.Exec(t, view)
	m.Exec(t, view)
	m.ExpectSame(t, oracle.Query(t, "SELECT * FROM loud"), "SELECT * FROM loud")

	for query, patterns := range map[string][]string{
		"SELECT shout(t.note)" + personTasks:                                                         {"shout", "task", "dialect"},
		"SELECT raised(p.salary, t.hours)" + personTasks:                                             {"raised", "several members"},
		"SELECT raised(p.salary, g.grade)" + personTasks + "JOIN a.badge g ON g.person_id = t.hours": {"several tables"},
		"SELECT shout(n) FROM (SELECT p.name || t.note AS n" + personTasks + ") d":                   {"shout", "computed here"},
		"SELECT shout(max(p.name))" + personTasks:                                                    {"shout", "aggregate"},
		"SELECT lucky()" + personTasks:                                                               {"lucky"},
		"SELECT p.id * nextval('numbers')" + personTasks:                                             {"nextval", "once for each row"},
		"SELECT whisper(p.name)" + personTasks:                                                       {`member "?a`, "whisper"},
		"SELECT xmlagg(p.name::xml)" + personTasks:                                                   {"xmlagg|aggregate"},
		"SELECT ts_parse('default', p.name)" + personTasks:                                           {"ts_parse", "returns rows|set-returning"},
		`SELECT "shout(''); --"(p.name)` + personTasks:                                               {"unusual name"},
		"SELECT or_none(p.name) FROM b.task t LEFT JOIN a.person p ON p.id = t.hours":                {"or_none", "outer join"},
		"SELECT shout(p.name)" + personTasks + "USING plan = index":                                  {"only a member"},
		"SELECT shout(p.name)" + personTasks + "USING plan = snapshot":                               {"shout", "snapshots"},
	} {
		m.Refuses(t, query, patterns...)
	}
}

func TestMySQLMembersComputeWhatWeLack(t *testing.T) {
	t.Parallel()
	oracle := harness.NewMember(t, "oracle", harness.MySQL)
	for _, name := range plannedMembers {
		oracle.LoadFile(t, "planned/"+name, "")
	}
	m := openPlanned(t, []*harness.Kind{harness.MySQL, harness.MySQL, harness.Postgres}, "mediator.dialect=mysql", func(harness.Member) {})
	const from = " FROM person p JOIN task t ON t.person_id = p.id "
	for _, query := range []string{
		"SELECT t.id, soundex(p.name) AS s, inet_ntoa(p.id * 999) AS ip, inet_aton(concat('1.2.3.', t.hours)) AS n" + from,
		"SELECT t.id" + from + "WHERE soundex(p.name) = 'a500'",
		"SELECT soundex(trim(LEADING 'a' FROM p.name)) AS s, count(*) AS n" + from + "GROUP BY 1",
		"SELECT t.id, interval_days FROM task t LEFT JOIN (SELECT id, bit_count(202401 + id) AS interval_days FROM person) p ON p.id = t.hours",
		"SELECT t.id, nullif(p.salary, bit_count(4)) / 7 AS part, export_set(extract(day FROM p.born + INTERVAL 1 DAY), 'y', 'n', '', 5) AS bits" + from,
	} {
		m.ExpectSame(t, oracle.Direct().Query(t, query), query)
	}
}
