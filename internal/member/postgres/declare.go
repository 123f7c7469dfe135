package postgres

import (
	"cmp"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// aliases are the names of types that the catalog calls otherwise.
var aliases = map[string]string{
	"boolean": "bool", "smallint": "int2", "smallserial": "int2", "int": "int4", "integer": "int4", "serial": "int4",
	"bigint": "int8", "bigserial": "int8", "real": "float4", "float": "float8", "double precision": "float8", "decimal": "numeric",
	"character varying": "varchar", "char": "bpchar", "character": "bpchar", "time without time zone": "time",
	"timestamp without time zone": "timestamp", "timestamp with time zone": "timestamptz",
}

func (dialect) Declare(t syntax.TypeName, _ bool) schema.Column {
	return declared(t).column(&relationRow{encoding: "UTF8", floatDigits: 1})
}

func declared(t syntax.TypeName) *columnRow {
	c := &columnRow{typeFacts: typeFacts{schema: "pg_catalog", deterministic: true, typmod: -1, collation: "C"}}
	c.Type.Name = cmp.Or(aliases[t.Name], t.Name)
	if t.Array {
		c.Type.Name, c.array = "_"+c.Type.Name, true
		c.parts = []*columnRow{declared(syntax.TypeName{Name: t.Name, Args: t.Args})}
	}
	if args := t.Args; c.Type.Name == "numeric" && len(args) > 0 {
		c.typmod = int32(args[0]<<16|append(args, 0)[1]) + 4
	} else if len(args) > 0 {
		c.typmod = int32(args[0]) + 4
	} else if t.Name == "char" || t.Name == "character" {
		c.typmod = 1 + 4
	}
	c.citext, c.visible = c.Type.Name == "citext", true
	return c
}
