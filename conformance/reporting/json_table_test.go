package reporting

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestJSONTableHasItsDatabasesCollation(t *testing.T) {
	t.Parallel()
	const query = `SELECT j.word, count(*) FROM JSON_TABLE('["a", "A", "ß"]', '$[*]' COLUMNS (word varchar(5) PATH '$')) j
		JOIN here h JOIN there USING (id) WHERE j.word IN ('a', 'ss') GROUP BY j.word`
	for _, collation := range []string{"utf8mb4_bin", "utf8mb4_unicode_ci", "latin1_swedish_ci"} {
		own, other := harness.NewMember(t, "own", harness.MySQL), harness.NewMember(t, "other", harness.SQLite)
		own.Oracle(t).SkipUnlessMariaDB(t)
		own.Exec(t, "ALTER DATABASE COLLATE "+collation, "CREATE TABLE here (id integer PRIMARY KEY)", "INSERT INTO here VALUES (1)")
		other.Exec(t, "CREATE TABLE there (id integer PRIMARY KEY)", "INSERT INTO there VALUES (1)")
		m := harness.Open(t, "mediator.dialect=mysql", own, other)
		m.TakeSnapshot(t, "own")
		m.TakeSnapshot(t, "other")
		for _, c := range []harness.Client{m.Live(), m.FromSnapshots()} {
			switch collation {
			case "utf8mb4_bin":
				c.Expect(t, query, "a|1")
			case "utf8mb4_unicode_ci":
				c.Expect(t, query+" ORDER BY 1", "a|2", "ß|1")
			default:
				c.Refuses(t, query, "latin1_swedish_ci: give it a COLLATE")
			}
		}
	}
}
