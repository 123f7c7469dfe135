package sweep

import (
	"database/sql"
	"slices"
	"strings"
	"testing"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/testdb"
)

// failure gives the SQLSTATE of a statement, or an empty text, and undoes it.
const failureFunction = `CREATE FUNCTION other.failure(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE statement;
	RAISE SQLSTATE 'SW000';
EXCEPTION WHEN OTHERS THEN
	RETURN replace(SQLSTATE, 'SW000', '');
END $$`

// A type whose input function is "not supported" or "not implemented" holds only what the server computes.
const typesQuery = `SELECT t.oid, format_type(t.oid, -1), t.typname, t.typtype, t.typdelim,
	CASE WHEN t.typtype = 'd' THEN ARRAY[t.typbasetype] WHEN e.oid IS NOT NULL THEN ARRAY[e.oid]
		ELSE ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) END,
	e.oid IS NOT NULL, EXISTS (SELECT FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c'),
	CASE WHEN t.typtype = 'p' THEN 'pseudo-types'
		WHEN other.failure(format('CREATE TYPE other.trial AS (v %s)', t.oid::regtype)) <> '' THEN 'that no column can have'
		WHEN other.failure(format('SELECT ''1''::%s', t.oid::regtype)) IN ('0A000', 'XX000') THEN 'that take no input' ELSE '' END
FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid ORDER BY t.oid`

// pgType is a row of pg_type.
type pgType struct {
	name, internalName, kind, delimiter string
	// parts are the types of its base, its elements or its fields.
	parts          []int64
	array, ofTable bool
	// apart says why it cannot be swept.
	apart string
	// declared is its first entry in the sweep.
	declared *columnType
}

type pgCatalog struct {
	db    *sql.DB
	types map[int64]*pgType
	order []int64
}

func newPostgres(t *testing.T) *server {
	db := testdb.Postgres(t)
	for _, name := range column(t, db.DB, "SELECT name FROM pg_available_extensions") {
		if _, err := db.DB.Exec("CREATE EXTENSION IF NOT EXISTS " + pq.QuoteIdentifier(name) + " CASCADE"); err != nil {
			t.Logf("extension %s is left out: %v", name, err)
		}
	}
	db.Exec(t, readFile(t, "postgres_setup.sql"), failureFunction)
	s := &server{name: "postgres", dialect: "postgres", forms: "postgres_forms.txt", url: db.URL, db: db.DB, key: "integer PRIMARY KEY", apart: map[string]int{}}
	c := readCatalog(t, db.DB)
	s.types = c.declared(t)
	for _, oid := range c.order {
		switch p := c.types[oid]; {
		case p.apart != "":
			s.apart[p.apart]++
		case slices.Contains(s.types, p.declared):
		case c.derive(t, p) == nil:
			t.Errorf("type %s has no sample", p.name)
		default:
			s.types = append(s.types, p.declared)
		}
	}
	s.listed = len(c.order)
	return s
}

func readCatalog(t *testing.T, db *sql.DB) *pgCatalog {
	c := &pgCatalog{db: db, types: map[int64]*pgType{}}
	rows, err := db.Query(typesQuery)
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var oid int64
		p := &pgType{}
		check(t, rows.Scan(&oid, &p.name, &p.internalName, &p.kind, &p.delimiter, pq.Array(&p.parts), &p.array, &p.ofTable, &p.apart))
		c.types[oid], c.order = p, append(c.order, oid)
	}
	check(t, rows.Err())
	return c
}

// declared gives the types that have samples of their own.
func (c *pgCatalog) declared(t *testing.T) (types []*columnType) {
	for _, d := range readTypes(t, "postgres_types.txt") {
		var oid int64
		if err := c.db.QueryRow("SELECT pg_typeof(NULL::" + d.declaration + ")::oid").Scan(&oid); err != nil {
			if !d.optional {
				t.Errorf("type %s: %v", d.declaration, err)
			}
			continue
		}
		var samples []string
		for _, sample := range d.samples {
			sample, optional := strings.CutPrefix(sample, "? ")
			literal := c.accepted(t, d.declaration, []string{quote(unquote(sample))})
			if len(literal) == 0 && !optional {
				t.Errorf("%s is no value of type %s", sample, d.declaration)
			}
			samples = append(samples, literal...)
		}
		p := c.types[oid]
		d.samples, d.names = samples, []string{p.name, p.internalName}
		if strings.Contains(d.declaration, "COLLATE") && !strings.Contains(d.declaration, "no_case") {
			d.byCodePoint = `(%s COLLATE "C")`
		}
		if p.declared == nil {
			p.declared = d
		}
		types = append(types, d)
	}
	return types
}

// accepted gives the literals that are values of a type.
func (c *pgCatalog) accepted(t *testing.T, declaration string, literals []string) []string {
	return column(t, c.db, "SELECT s FROM unnest($1::text[]) s WHERE other.failure('SELECT ' || s || '::' || $2) = ''", pq.Array(literals), declaration)
}

// derive makes the samples of a domain, an array or a composite type from those of its parts.
func (c *pgCatalog) derive(t *testing.T, p *pgType) *columnType {
	if p.declared != nil || p.apart != "" || len(p.parts) == 0 {
		return p.declared
	}
	d := &columnType{declaration: p.name, names: []string{p.internalName}, minor: p.ofTable || p.array}
	// item is a part's n-th sample as it stands in a literal, and otherwise null.
	item := func(part int64, n int, null string) string {
		from := c.derive(t, c.types[part])
		if from == nil {
			return null
		}
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(unquote(from.samples[n%len(from.samples)])) + `"`
	}
	first := c.types[p.parts[0]]
	switch base := c.derive(t, first); {
	case p.kind == "d" && base != nil:
		d.samples, d.names = base.samples, append(d.names, base.names...)
		if p.name == "swedish" {
			d.byCodePoint = `(%s COLLATE "C")`
		}
	case p.array:
		a, b := item(p.parts[0], 0, "NULL"), item(p.parts[0], 1, "NULL")
		d.samples = []string{quote("{" + a + "}"), quote("{" + b + "}"), quote("{" + b + first.delimiter + "NULL}"), "'{}'"}
		d.minor = base == nil || !base.core
		if base != nil {
			d.byCodePoint = base.byCodePoint
		}
	case p.kind == "c":
		for n := range 3 {
			fields := make([]string, len(p.parts))
			for i, part := range p.parts {
				if n < 2 {
					fields[i] = item(part, n, "")
				}
			}
			d.samples = append(d.samples, quote("("+strings.Join(fields, ",")+")"))
		}
	}
	if d.samples = c.accepted(t, p.name, d.samples); len(d.samples) > 0 {
		p.declared = d
	}
	return p.declared
}
