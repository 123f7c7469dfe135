package mysql

import (
	"cmp"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// aliases are the names of types that the catalog calls otherwise.
var aliases = map[string]string{
	"bool": "tinyint", "boolean": "tinyint", "integer": "int", "numeric": "decimal", "real": "double", "double precision": "double",
	"character": "char", "character varying": "varchar",
}

func (*dialect) Declare(t syntax.TypeName, unsigned bool) schema.Column {
	c := typedColumn(t, unsigned)
	c.collation = "utf8mb4_general_ci"
	return c.column(settings{charset: "utf8mb4", sortLength: 1024})
}

// typedColumn is what the catalog would say of a type. An unknown length counts as long.
func typedColumn(t syntax.TypeName, unsigned bool) columnRow {
	c := columnRow{length: 1<<16 - 1, precision: 10}
	c.Type.Name = cmp.Or(aliases[t.Name], t.Name)
	if unsigned {
		c.declared = "unsigned"
	}
	if len(t.Args) > 0 {
		c.length, c.precision, c.fraction = int64(t.Args[0]), int64(t.Args[0]), min(t.Args[0], 6)
	}
	if len(t.Args) > 1 {
		c.scale = int64(t.Args[1])
	}
	return c
}
