package differential

import (
	"sync"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

// Random queries found these faults, and those of testdata/planned/found*.sql.

func TestMySQLDialectGroupsAndIndexesAnotherMembersBoolean(t *testing.T) {
	t.Parallel()
	a, b := harness.NewMember(t, "a", harness.Postgres), harness.NewMember(t, "b", harness.SQLite)
	a.Exec(t, "CREATE TABLE lamp (id integer PRIMARY KEY, lit boolean)", "INSERT INTO lamp VALUES (1, true), (2, false), (3, true)")
	b.Exec(t, "CREATE TABLE room (id integer PRIMARY KEY)", "INSERT INTO room VALUES (1), (2), (3)")
	m := harness.Open(t, "mediator.dialect=mysql", a, b)
	m.Exec(t, "CREATE JOIN INDEX lamps ON lamp JOIN room ON room.id = lamp.id INCLUDE (lamp.lit)")
	for _, c := range []harness.Client{m.Live(), m.Indexed()} {
		c.Expect(t, "SELECT lit, count(*) FROM lamp JOIN room USING (id) GROUP BY lit HAVING lit", "1|2")
		c.Expect(t, "SELECT * FROM lamp JOIN room USING (id) WHERE id = 2", "2|0")
	}
}

func TestARecursionMentionsItselfOnlyInItsOwnFrom(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	for _, step := range []string{
		"SELECT id + 1 FROM away.child WHERE id IN (SELECT n FROM up)",
		"SELECT * FROM (WITH RECURSIVE down (n) AS (SELECT 1 UNION SELECT up.n FROM down, up) SELECT n FROM down) d",
	} {
		f.Refuses(t, "WITH RECURSIVE up (n) AS (SELECT p.id FROM "+fixture.FamilyJoin+" UNION "+step+") SELECT * FROM up", `"up" cannot mention itself`)
	}
}

func TestLikeMatchesAGroupKeyThatIgnoresCase(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "mediator.dialect=mysql")
	f.Expect(t, "SELECT c.name FROM "+fixture.FamilyJoin+" GROUP BY c.name HAVING c.name LIKE 'C%'", "cy")
	f.Expect(t, "SELECT name FROM (SELECT DISTINCT c.name FROM "+fixture.FamilyJoin+") d WHERE name LIKE 'C%'", "cy")
}

func TestAnIndexOnAPatternDoesNotAnswerACollatedEquality(t *testing.T) {
	t.Parallel()
	a, b := harness.NewMember(t, "a", harness.MySQL), harness.NewMember(t, "b", harness.SQLite)
	a.Exec(t, "CREATE TABLE word (id integer PRIMARY KEY, s varchar(5) COLLATE utf8mb4_general_ci)", "INSERT INTO word VALUES (1, 'a'), (2, 'a ')")
	b.Exec(t, "CREATE TABLE page (id integer PRIMARY KEY)", "INSERT INTO page VALUES (1), (2)")
	m := harness.Open(t, "mediator.dialect=mysql", a, b)
	const join = "word JOIN page ON page.id = word.id"
	m.Exec(t, "CREATE JOIN INDEX short ON "+join+" WHERE s LIKE '_'")
	m.Expect(t, "SELECT page.id FROM "+join+" WHERE s = 'a'", "1", "2")
	m.Indexed().Refuses(t, "SELECT page.id FROM "+join+" WHERE s = 'a'", "no join index can answer")
}

func TestAnIndexKeepsThePartnersOfADecimalWhileSQLiteChanges(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.SQLite, "CREATE TABLE price (id integer PRIMARY KEY, amount decimal(8,2))")
	b := harness.NewMember(t, "b", harness.SQLite, "CREATE TABLE coin (id integer PRIMARY KEY, worth integer)", "INSERT INTO coin VALUES (1, 5), (2, 7)")
	m := harness.Open(t, harness.RarePolls+"; mediator.dialect=postgres", a, b)
	const join = "price JOIN coin ON coin.worth = price.amount"
	m.Exec(t, "CREATE JOIN INDEX paid ON "+join+" INCLUDE (*)")
	// The change makes the index scrub the coins that it fetches for the new price.
	var once sync.Once
	defer m.SetHooks(testhook.Hooks{BeforeFetch: func(testhook.Fetch) {
		once.Do(func() {
			if err := b.Commit("DELETE FROM coin WHERE id = 2"); err != nil {
				t.Error(err)
			}
		})
	}})()
	a.Exec(t, "INSERT INTO price VALUES (1, 5.00), (2, 5.50)")
	m.Indexed().Expect(t, "SELECT price.id, coin.id FROM "+join, "1|1")
}
