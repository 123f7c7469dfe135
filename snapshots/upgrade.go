package snapshots

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// upgrade makes up for what version 1 of the store did not record of a table. What cannot be told
// from the names of its types is refused when a statement needs it.
func upgrade(t *schema.Table, d syntax.Dialect) {
	t.Partial = d == syntax.MySQL // Its invisible columns were left out.
	if d != syntax.SQLite {
		t.Caveat = "the snapshot of " + t.Name + " is from before locales, ZEROFILL and zero dates were kept; take a new one"
	}
	for i := range t.Columns {
		switch c := &t.Columns[i]; d {
		case syntax.Postgres:
			// That version trusted NOT NULL even where older rows or children break it.
			c.NotNull = c.NotNull && slices.Contains(t.Key, i)
			upgradePostgres(&c.Type)
		case syntax.MySQL:
			upgradeMySQL(&c.Type)
		}
	}
}

// retakeAdvice is added to a collation's name, and so shows in the refusal to compare by it.
const retakeAdvice = " (this snapshot is from before its rules were kept; take a new one)"

func upgradePostgres(t *value.Type) {
	switch {
	case t.Kind != value.Text:
	case t.Name == "citext":
		t.Caseless, t.OwnEquality, t.Collation = true, true, "citext"+retakeAdvice
	case !slices.Contains([]string{"text", "varchar", "bpchar", "name"}, t.Name):
		t.Enum = value.NewEnum(value.PostgresEnum, t.Name, nil)
	case kernel.CheckCollation(t.Collation) != nil && !strings.Contains(t.Collation, "."):
		// A name that is no locale's may be of a collation that is not deterministic.
		t.OwnEquality, t.Collation = true, t.Collation+retakeAdvice
	case t.Collation != "":
		t.Letters = kernel.LettersOf(t.Collation, strings.HasSuffix(t.Collation, "-x-icu"))
	}
}

func upgradeMySQL(t *value.Type) {
	switch t.Name {
	case "enum":
		t.Enum = value.NewEnum(value.MySQLEnum, "", nil)
	case "set":
		t.Enum = value.NewEnum(value.MySQLSet, "", nil)
	case "longtext":
		t.Quirks = value.MaybeDocument
	case "time":
		t.Elapsed = true
	}
}
