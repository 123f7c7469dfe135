package reporting

import (
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestLongArrays(t *testing.T) {
	t.Parallel()
	s := newSite(t, harness.Postgres, harness.MySQL, "mediator.memory=16MB", nil)
	const join = " FROM item i JOIN sale s ON s.item_id = i.id"
	long := "'{" + strings.Repeat("0,", 5000) + "1}'::int[]"
	for _, query := range []string{
		"SELECT cardinality(" + long + "), (" + long + ")[5001], s.id" + join + " WHERE ARRAY[i.id] && " + long,
		"SELECT s.id, sum(n)" + join + ", unnest(" + long + ") n WHERE i.id = ANY (" + long + ") GROUP BY 1",
	} {
		s.queries = append(s.queries, harness.Statement{Text: query})
	}
	s.compareAll(t)
	s.Live().Refuses(t, "SELECT (('{' || repeat('0,', 1000000) || s.id || '}')::int[])[i.id]"+join, "memory")
}
