package sweep

import (
	"slices"
	"testing"

	"github.com/mediator/mediator/internal/testdb"
)

func newSQLite(t *testing.T) *server {
	db := testdb.SQLite(t)
	s := &server{name: "sqlite", dialect: "postgres", forms: "sqlite_forms.txt", url: db.URL, db: db.DB, key: "integer PRIMARY KEY"}
	declared := readTypes(t, "sqlite_types.txt")
	declared, strays := declared[:len(declared)-1], declared[len(declared)-1].samples
	s.types = slices.Clone(declared)
	affinities := map[string]bool{}
	for _, d := range declared {
		// A table made from a query declares each column by its affinity.
		db.Exec(t, "CREATE TABLE trial (v "+d.declaration+")", "CREATE TABLE copy AS SELECT v FROM trial")
		affinities[column(t, db.DB, "SELECT type FROM pragma_table_info('copy')")[0]] = true
		db.Exec(t, "DROP TABLE trial", "DROP TABLE copy")
		for _, stray := range strays {
			s.types = append(s.types, &columnType{
				declaration: d.declaration + " /* with " + stray + " */", samples: append([]string{stray}, d.samples...), stray: true,
			})
		}
	}
	if s.listed = 5; len(affinities) != s.listed {
		t.Errorf("the samples have only the affinities %v", affinities)
	}
	return s
}
