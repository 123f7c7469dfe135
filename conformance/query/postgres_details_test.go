package query

import (
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestBareArrayOfStringsIsText(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.Postgres, "CREATE TABLE e (id integer PRIMARY KEY, k integer, ch char(5))", "INSERT INTO e VALUES (1, 1, 'a')")
	conditions := []string{"ch = ANY (ARRAY['a  '])", "ch = ANY (ARRAY['a'])", "ch = ANY ('{\"a  \"}')", "ch <> ALL (ARRAY['a ', 'b'])", "ch = ANY (ARRAY['b'::char, 'a '])"}
	expectAsAlone(t, harness.Open(t, "", a, newOneRow(t)).Client, harness.Client{On: a.DB}, conditions, conditions)
}

func TestUnknownLabelHasItsCode(t *testing.T) {
	t.Parallel()
	a := harness.NewMember(t, "a", harness.Postgres, "CREATE TYPE lv AS ENUM ('low', 'high')", "CREATE TABLE e (id integer PRIMARY KEY, k integer, l lv, s text)",
		"INSERT INTO e VALUES (1, 1, 'low', 'nope')")
	m := harness.Open(t, "", a, newOneRow(t))
	for text, args := range map[string][]any{
		"SELECT id FROM " + zoneJoin + " WHERE l = 'nope'":                    nil,
		"SELECT l > $1 FROM " + zoneJoin:                                      {"nope"},
		"SELECT id FROM " + zoneJoin + " WHERE l = ANY ($1)":                  {pq.Array([]string{"nope"})},
		"SELECT s::lv FROM " + zoneJoin:                                       nil,
		"DELETE FROM a.e USING b.one WHERE one.k = e.k AND l <> 'nope'":       nil,
		"UPDATE a.e SET l = 'nope' FROM b.one WHERE one.k = e.k RETURNING id": nil,
	} {
		if _, err := m.Try(t.Context(), text, args...); pq.As(err, "22P02") == nil {
			t.Errorf("%s gave %v, want the code 22P02", text, err)
		}
	}
}
