package query

import (
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestArraysStandForLists(t *testing.T) {
	t.Parallel()
	oracle := postgresOracle(t)
	const from = " FROM a.person p JOIN b.task t ON t.person_id = p.id "
	one, many := int64(1), make([]int, 20_000)
	for i := range many {
		many[i] = i + 3
	}
	numbers := []any{[]int64{1, 3}, []int{3}, []int32{}, []int(nil), []*int64{&one, nil}, []string{"1", "6"}}
	texts := []any{[]string{"ann", "o'neil"}, []string{`a"b`, `\`, "NULL", "", "{Ann}", "a_b%"}}
	harness.ForPlacements(t, harness.Sample(t, 2, harness.Rotations), func(t *testing.T, kinds []*harness.Kind) {
		m := openPlanned(t, kinds, "", func(harness.Member) {})
		m.Exec(t, plannedIndexes[0])
		for _, c := range []harness.Client{m.Live(), m.Indexed()} {
			for query, slices := range map[string][]any{
				"SELECT t.id" + from + "WHERE p.id = ANY($1)":                                             append(numbers, many),
				"SELECT t.id, t.hours <> ALL($1) AS other, t.hours > ANY($1::int[]) AS above" + from:      numbers,
				"SELECT t.id" + from + "WHERE $1::int[] IS NULL OR cardinality($1) = 0 OR t.id = ANY($1)": numbers,
				"SELECT t.id" + from + "ORDER BY array_position($1::int[], t.hours), t.id":                numbers,
				"SELECT t.id" + from + "WHERE p.name = ANY($1::text[])":                                   texts,
				"SELECT t.id" + from + "WHERE NOT p.name = ANY($1)":                                       texts,
				"SELECT t.id" + from + "WHERE t.cost = ANY($1)":                                           {[]float64{100.1, 2.5}},
			} {
				for _, slice := range slices {
					want := oracle.Query(t, query, pq.Array(slice))
					c.ExpectSame(t, want, query, pq.Array(slice))
					c.ExpectSame(t, want, query, slice)
				}
			}
			// Two arrays of other lengths make another plan.
			both := "SELECT t.id" + from + "WHERE p.id = ANY($1) AND t.hours = ANY($2)"
			for _, args := range [][]any{{"{1,3}", "{8}"}, {"{1}", "{3,8}"}} {
				c.ExpectSame(t, oracle.Query(t, both, args...), both, args...)
			}
			written := "SELECT t.id, p.id = ANY('{1,NULL}') AS one, t.hours <= ALL(ARRAY[p.id + 5, 40]) AS few" + from
			c.ExpectSame(t, oracle.Query(t, written), written)
		}
		m.Refuses(t, "SELECT t.id"+from+"WHERE p.id = ANY('{1,')", "malformed array")
		m.Refuses(t, "SELECT t.id"+from+"WHERE p.id = ANY('{one}')", "one")
	})
}
