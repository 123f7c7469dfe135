package query

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestJoinedPostgresLiterals(t *testing.T) {
	t.Parallel()
	home := harness.NewMember(t, "pg", harness.Postgres, "CREATE TABLE t (id int PRIMARY KEY, b bit(4), v varbit, s text)",
		"INSERT INTO t VALUES (1, B'0101', B'1', 'a'), (2, X'a', B'10', 'é'), (16, NULL, B'', 'a ')")
	m := harness.Open(t, "", home, harness.NewMember(t, "other", harness.SQLite, "CREATE TABLE ids (k integer PRIMARY KEY)", "INSERT INTO ids VALUES (1), (2), (16)"))
	const joined = "SELECT id FROM pg.t JOIN other.ids ON k = id WHERE "
	for _, cond := range []string{
		"b = B'0101'", "b = X'A'", "(b & x'2') = b'0010'", "v = B'10'", "id = x'10'::int", `s = U&'\00e9'`, `s = U&'!00e9' UESCAPE '!'`, "s = N'a '",
		"position(B'1' IN b) = 2", "s = 'a'\n' '",
	} {
		m.ExpectSame(t, home.Direct().Query(t, "SELECT id FROM t WHERE "+cond), joined+cond)
	}
	for _, number := range []string{"0x10", "0b1", "0o20", "1_6"} {
		m.Refuses(t, joined+"id = "+number, "only plain decimal numbers")
	}
}
