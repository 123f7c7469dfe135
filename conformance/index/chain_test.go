package index

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	chainJoin = "one.r1 JOIN two.r2 ON r2.a = r1.a JOIN three.r3 ON r3.b = r2.b"
	chainIDs  = "SELECT r1.id, r2.id, r3.id FROM " + chainJoin
)

// chain joins three members in a row. Its first table starts empty.
type chain struct {
	harness.Mediator
	one, two, three harness.Member
}

func newIndexedChain(t testing.TB, kinds []*harness.Kind) chain {
	t.Helper()
	c := chain{
		one: harness.NewMember(t, "one", kinds[0], "CREATE TABLE r1 (id integer PRIMARY KEY, a integer)"),
		two: harness.NewMember(t, "two", kinds[1], "CREATE TABLE r2 (id integer PRIMARY KEY, a integer, b integer)",
			"INSERT INTO r2 VALUES (1, 1, 1)"),
		three: harness.NewMember(t, "three", kinds[2], "CREATE TABLE r3 (id integer PRIMARY KEY, b integer)",
			"INSERT INTO r3 VALUES (1, 1), (2, 2)"),
	}
	c.Mediator = harness.Open(t, "mediator.poll=10ms", c.one, c.two, c.three)
	c.Exec(t, "CREATE JOIN INDEX links ON "+chainJoin)
	c.Indexed().Expect(t, chainIDs)
	return c
}
