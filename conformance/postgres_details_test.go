package conformance

import (
	"testing"

	"github.com/lib/pq"
)

func TestBareArrayOfStringsIsText(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", pg, "CREATE TABLE e (id integer PRIMARY KEY, k integer, ch char(5))", "INSERT INTO e VALUES (1, 1, 'a')")
	conditions := []string{"ch = ANY (ARRAY['a  '])", "ch = ANY (ARRAY['a'])", "ch = ANY ('{\"a  \"}')", "ch <> ALL (ARRAY['a ', 'b'])", "ch = ANY (ARRAY['b'::char, 'a '])"}
	expectAsAlone(t, open(t, "", a, newOneRow(t)).client, client{on: a.DB}, conditions, conditions)
}

func TestSubqueryKeepsItsColumnsLength(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", pg, "CREATE TABLE e (id integer PRIMARY KEY, k integer, v varchar(9), n numeric(6, 2))", "INSERT INTO e VALUES (1, 1, 'a', 1)")
	m := open(t, "", a, newOneRow(t))
	for _, item := range []string{"(SELECT v)", "(SELECT n)", "(SELECT max(x.v) FROM (SELECT v) x)"} {
		want, err := describeColumn(t, client{on: a.DB}, "SELECT "+item+" FROM e")
		check(t, err)
		got, err := describeColumn(t, m.client, "SELECT "+item+" FROM "+zoneJoin)
		check(t, err)
		if got.name != want.name || got.size != want.size {
			t.Errorf("%s is %+v, want %+v", item, got, want)
		}
	}
}

func TestUnknownLabelHasItsCode(t *testing.T) {
	t.Parallel()
	a := newMember(t, "a", pg, "CREATE TYPE lv AS ENUM ('low', 'high')", "CREATE TABLE e (id integer PRIMARY KEY, k integer, l lv, s text)",
		"INSERT INTO e VALUES (1, 1, 'low', 'nope')")
	m := open(t, "", a, newOneRow(t))
	for text, args := range map[string][]any{
		"SELECT id FROM " + zoneJoin + " WHERE l = 'nope'":                    nil,
		"SELECT l > $1 FROM " + zoneJoin:                                      {"nope"},
		"SELECT id FROM " + zoneJoin + " WHERE l = ANY ($1)":                  {pq.Array([]string{"nope"})},
		"SELECT s::lv FROM " + zoneJoin:                                       nil,
		"DELETE FROM a.e USING b.one WHERE one.k = e.k AND l <> 'nope'":       nil,
		"UPDATE a.e SET l = 'nope' FROM b.one WHERE one.k = e.k RETURNING id": nil,
	} {
		if _, err := m.try(t.Context(), text, args...); pq.As(err, "22P02") == nil {
			t.Errorf("%s gave %v, want the code 22P02", text, err)
		}
	}
}
