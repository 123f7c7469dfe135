package conformance

import "testing"

const (
	familyJoin  = "home.parent p JOIN away.child c ON c.pid = p.id"
	familyIndex = "CREATE JOIN INDEX family ON " + familyJoin
	// childIDs needs keys alone, so an index answers it without any member.
	childIDs = "SELECT c.id FROM " + familyJoin
	// familyNames needs a column of each member.
	familyNames = "SELECT p.name, c.name FROM " + familyJoin
	// rarePolls leaves a follower idle unless something wakes it.
	rarePolls = "mediator.poll=1h"
)

// family is the smallest federation: parents 1 and 2 in one member, and their
// children 10 and 20 in another.
type family struct {
	mediator
	home, away member
}

// newFamily puts the children in a member of kind k.
func newFamily(t testing.TB, k *kind, options string) family {
	t.Helper()
	home := newMember(t, "home", k.other(),
		"CREATE TABLE parent (id integer PRIMARY KEY, name varchar(40))",
		"INSERT INTO parent VALUES (1, 'ann'), (2, 'bob')")
	away := newMember(t, "away", k,
		"CREATE TABLE child (id integer PRIMARY KEY, pid integer, name varchar(40) UNIQUE)",
		"INSERT INTO child VALUES (10, 1, 'cy'), (20, 2, 'di')")
	return family{open(t, options, home, away), home, away}
}

// forIndexedFamilies runs test for each kind of member and shape of index.
func forIndexedFamilies(t *testing.T, kinds []*kind, options string, test func(*testing.T, family)) {
	forKinds(t, kinds, func(t *testing.T, k *kind) {
		for _, s := range shapes {
			t.Run(s.name, func(t *testing.T) {
				f := newFamily(t, k, options)
				f.exec(t, familyIndex+s.include)
				test(t, f)
			})
		}
	})
}

// expectChildren checks the index's own answer, one that it fetches rows for,
// and the live one.
func (f family) expectChildren(t testing.TB, ids ...string) {
	t.Helper()
	f.indexed().expect(t, childIDs, ids...)
	f.live().expect(t, childIDs, ids...)
	f.indexed().expect(t, familyNames, f.live().query(t, familyNames).rows...)
}

const (
	chainJoin = "one.r1 JOIN two.r2 ON r2.a = r1.a JOIN three.r3 ON r3.b = r2.b"
	chainIDs  = "SELECT r1.id, r2.id, r3.id FROM " + chainJoin
)

// chain joins three members in a row. Its first table starts empty.
type chain struct {
	mediator
	one, two, three member
}

func newIndexedChain(t testing.TB, kinds []*kind) chain {
	t.Helper()
	c := chain{
		one: newMember(t, "one", kinds[0], "CREATE TABLE r1 (id integer PRIMARY KEY, a integer)"),
		two: newMember(t, "two", kinds[1], "CREATE TABLE r2 (id integer PRIMARY KEY, a integer, b integer)",
			"INSERT INTO r2 VALUES (1, 1, 1)"),
		three: newMember(t, "three", kinds[2], "CREATE TABLE r3 (id integer PRIMARY KEY, b integer)",
			"INSERT INTO r3 VALUES (1, 1), (2, 2)"),
	}
	c.mediator = open(t, "mediator.poll=10ms", c.one, c.two, c.three)
	c.exec(t, "CREATE JOIN INDEX links ON "+chainJoin)
	c.indexed().expect(t, chainIDs)
	return c
}
