package postgres

import (
	"math"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// builtinTypes, enums, citext and the domains over them are all that we compute
// with, beside the nested types of parts.go. Any other type is opaque.
var builtinTypes = map[string]value.Type{
	"bool": {Kind: value.Bool}, "int2": {Kind: value.Int, Size: 2}, "int4": {Kind: value.Int, Size: 4}, "int8": {Kind: value.Int, Size: 8},
	"float4": {Kind: value.Float, Size: 4}, "float8": {Kind: value.Float, Size: 8}, "numeric": {Kind: value.Decimal},
	"text": {Kind: value.Text}, "varchar": {Kind: value.Text}, "bpchar": {Kind: value.Text}, "name": {Kind: value.Text},
	"bytea": {Kind: value.Bytes}, "uuid": {Kind: value.UUID}, "json": {Kind: value.JSON}, "jsonb": {Kind: value.JSON},
	"date": {Kind: value.Date}, "time": {Kind: value.Time}, "interval": {Kind: value.Interval},
	"timestamp": {Kind: value.Timestamp}, "timestamptz": {Kind: value.TimestampTZ},
}

// typeFacts is what the catalog says of a type, below any domains, and of a collation.
type typeFacts struct {
	schema, collation string
	labels            []string
	typmod            int32
	oid, collationOID int64
	// citext is the extension's type, and visible says that its operators are found.
	enum, row, array, domain, citext, visible bool
	// ownCollation is set unless the collation is the database's.
	ownCollation, deterministic bool
	locale                      locale
}

// locale is what decides the case of letters.
type locale struct {
	name string
	icu  bool
}

func (l locale) letters() value.Letters { return kernel.LettersOf(l.name, l.icu) }

// databaseSQL and typeFactsSQL read locales through to_jsonb because their columns
// differ between versions.
const databaseSQL = `db AS (
 SELECT CASE WHEN own THEN j->>'datcollate' ELSE locale END AS sorting, CASE WHEN own THEN j->>'datctype' ELSE locale END AS casing,
  j->>'datlocprovider' IS NOT DISTINCT FROM 'i' AS icu
 FROM pg_catalog.pg_database d, to_jsonb(d) j,
  LATERAL (SELECT coalesce(j->>'datlocprovider', 'c') = 'c', coalesce(j->>'datlocale', j->>'daticulocale')) p (own, locale)
 WHERE d.datname = current_database()
)`

// typeFactsSQL is a select list over the type t, the collation k, db, and the columns typmod and
// domain. An enum whose text comes from a function of the user's is not treated as an enum.
const typeFactsSQL = `t.typname, (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = t.typnamespace), typmod,
 t.typtype = 'e' AND NOT EXISTS (SELECT FROM pg_catalog.pg_cast WHERE castsource = t.oid AND castmethod = 'f'
  AND casttarget IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype, 'json'::regtype)),
 t.typtype = 'c' OR t.typname = 'record', domain,
 ARRAY(SELECT enumlabel::text FROM pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
 t.typname = 'citext' AND EXISTS (SELECT FROM pg_catalog.pg_proc WHERE pronamespace = t.typnamespace AND proname = 'citext_eq'),
 pg_catalog.pg_type_is_visible(t.oid),
 coalesce(CASE WHEN k.collprovider = 'd' THEN db.sorting ELSE k.collname::text END, ''), coalesce(k.collprovider <> 'd', false),
 coalesce(k.collisdeterministic, true), coalesce(k.collprovider = 'i' OR k.collprovider = 'd' AND db.icu, false),
 coalesce(CASE WHEN k.collprovider = 'd' THEN db.casing ELSE coalesce(k.collctype::text, to_jsonb(k)->>'colllocale', to_jsonb(k)->>'colliculocale') END, ''),
 db.casing, db.icu, t.oid::int8, coalesce(k.oid, 0)::int8, ` + isArraySQL

// typeFields are the targets for typeFactsSQL.
func (c *columnRow) typeFields(rel *relationRow) []any {
	return []any{
		&c.Type.Name, &c.schema, &c.typmod, &c.enum, &c.row, &c.domain, pq.Array(&c.labels), &c.citext, &c.visible,
		&c.collation, &c.ownCollation, &c.deterministic, &c.locale.icu, &c.locale.name, &rel.locale.name, &rel.locale.icu,
		&c.oid, &c.collationOID, &c.array,
	}
}

func (c columnRow) column(rel *relationRow) schema.Column {
	name := c.Type.Name
	t, known := builtinTypes[name]
	if !known {
		t, known = value.BuiltinNested(name)
	}
	switch {
	case c.parts != nil:
		t = c.nested(rel)
	case c.enum, c.citext:
		t = value.Type{Kind: value.Text}
	case !known || c.schema != "pg_catalog":
		t = value.Type{Kind: value.Opaque, Row: c.row}
	}
	c.Type, c.Type.Name = t, name
	if c.Distinct < 0 {
		c.Distinct *= -rel.Rows
	}
	if t.Kind != value.Text {
		c.Family = ""
	}
	// A typmod counts the 4 bytes of a header. A numeric's scale may be negative.
	switch declared := c.typmod - 4; {
	case c.enum:
		c.describeEnum()
		c.describeEncoding(rel.encoding)
	case t.Kind == value.Text:
		c.Type.Length, c.Type.Padded = max(declared, 0), name == "bpchar" && declared > 0
		c.describeText(rel)
		c.describeEncoding(rel.encoding)
	case t.Kind == value.Decimal && declared >= 0 && declared&0x400 == 0:
		c.Type.Precision, c.Type.Scale = declared>>16, declared&0x3ff
	case (t.Kind == value.Time || t.Kind.IsCalendar()) && c.typmod >= 0:
		c.Tick = int64(math.Pow10(6 - int(c.typmod)))
	case name == "bit", name == "varbit":
		c.Type.Length = max(c.typmod, 0)
	case t.Kind == value.JSON && rel.encoding != "UTF8":
		c.Traits |= recoded
	case t.Kind == value.Float && rel.floatDigits < 1:
		c.Traits |= rounded
	}
	return c.Column
}

func (c *columnRow) describeEnum() {
	kind := value.PostgresEnum
	if c.domain {
		kind = value.PostgresEnumDomain
	}
	c.Type.Enum = value.NewEnum(kind, c.schema+"."+c.Type.Name, append([]string{}, c.labels...))
	c.Traits = foreign
}

func (c *columnRow) describeText(rel *relationRow) {
	t := &c.Type
	t.OwnCollation, t.Letters, t.OwnEquality = c.ownCollation, c.locale.letters(), !c.deterministic
	switch strings.ToUpper(strings.ReplaceAll(c.collation, "-", "")) {
	case "C", "POSIX", "UCS_BASIC", "PG_C_UTF8", "PG_UNICODE_FAST":
		c.Traits |= codePoint
	case "C.UTF8": // It sorts by code point too, but not in every C library.
	default:
		t.Collation = c.collation
	}
	switch {
	case c.citext:
		c.Traits |= foreign | loose
		// Its equality takes the database's letters, and its patterns the column's.
		t.Caseless = true
		switch {
		case t.OwnEquality:
		case !c.visible:
			t.OwnEquality, t.Collation = true, "citext (add its schema, "+c.schema+", to search_path)"
		case t.Letters != rel.locale.letters(), t.Letters == value.UnknownLetters:
			t.OwnEquality, t.Collation = true, strings.TrimSpace("citext "+t.Collation)
		}
	case t.OwnEquality:
		c.Traits = loose
	case t.Name == "name":
		c.Traits = foreign
	}
	if c.Traits.Has(foreign) || t.Name == "bpchar" {
		c.Family += " " + t.Name
	}
}

func (c *columnRow) describeEncoding(encoding string) {
	switch encoding {
	case "UTF8":
	case "SQL_ASCII":
		c.Traits |= bytewise
	default:
		c.Traits, c.Type.Charset = c.Traits|recoded, encoding
	}
}
