package sqlgen

// form is a way to declare a column. Columns of one name have one type, so that
// any two tables can be joined by their names.
type form struct {
	name string
	typ  typ
	// An engine without a declaration lacks the form. The dialect's own
	// declaration is the oracle's.
	postgres, mysql, sqlite string
	// extra are values beyond the type's usual ones.
	extra []string
}

// SQLite's integers have 64 bits, however they are declared.
func integerForms(name string) []form {
	return []form{
		{name, integer, "bigint", "bigint", "integer", nil},
		{name, integer, "integer", "int", "", nil},
		{name, integer, "integer", "mediumint", "", nil},
		{name, integer, "smallint", "tinyint", "", nil},
	}
}

var (
	textForm    = form{"s", text, "varchar(20)", "varchar(20)", "varchar(20)", nil}
	textKeyForm = form{"code", text, "varchar(20)", "varchar(20)", "text", nil}
	// textKeys differ under every collation.
	textKeys = []string{"a", "b", "ab", "", "é", "Zed", "a%", "10", "2", `a\b`, "o'n", "日本"}

	otherForms = []form{
		{"u", text, "text", "text", "text", nil},
		{"u", text, "varchar(8)", "varchar(8)", "text", nil},
		{"ok", boolean, "boolean", "boolean", "boolean", nil},
		{"n", big, "bigint", "bigint", "bigint", nil},
		{"un", big, "numeric(20,0)", "bigint unsigned", "", []string{"18446744073709551615", "9223372036854775808"}},
		{"d", decimal, "numeric(8,2)", "decimal(8,2)", "decimal(8,2)", nil},
		{"d", decimal, "numeric(30,2)", "decimal(30,2)", "", []string{"100000000000000000000.01", "100000000000000000000.02"}},
		{"e", decimal, "numeric(12,4)", "decimal(12,4)", "decimal(12,4)", []string{"0.0001", "2.5050"}},
		{"q", numeric, "numeric", "", "", nil},
		{"f", float, "double precision", "double", "real", nil},
		{"g", inexact, "double precision", "double", "double", nil},
		{"ch", padded, "char(4)", "", "", nil},
		{"ci", folded, "", "varchar(20) COLLATE utf8mb4_general_ci", "", nil},
		{"dt", date, "date", "date", "date", nil},
		{"ts", stamp, "timestamp", "datetime(6)", "datetime", nil},
		{"tz", instant, "timestamptz", "timestamp(6)", "timestamptz", nil},
		{"tm", clock, "time", "time(6)", "time", nil},
		{"iv", interval, "interval", "", "", nil},
		{"uid", uuid, "uuid", "", "", nil},
		{"bin", bytes, "bytea", "varbinary(8)", "blob", nil},
		{"j", json, "json", "json", "json", nil},
	}
	// nestedForms are PostgreSQL's alone.
	nestedForms = []form{
		{"ia", intArray, "integer[]", "", "", nil},
		{"ib", intArray, "integer[]", "", "", nil},
		{"ta", textArray, "text[]", "", "", nil},
		{"tb", textArray, "text[]", "", "", nil},
		{"da", dateArray, "date[]", "", "", nil},
		{"na", numericArray, "numeric[]", "", "", nil},
		{"ga", grid, "integer[][]", "", "", nil},
		{"jb", jsonb, "jsonb", "", "", nil},
		{"jo", jsonObject, "jsonb", "", "", nil},
		{"ja", jsonArray, "jsonb", "", "", nil},
		{"ir", intRange, "int4range", "", "", nil},
		{"dr", dateRange, "daterange", "", "", nil},
		{"tr", stampRange, "tsrange", "", "", nil},
		{"ip", address, "inet", "", "", nil},
	}
)

func (f form) on(e Engine) string {
	return map[Engine]string{Postgres: f.postgres, MySQL: f.mysql, SQLite: f.sqlite}[e]
}

// fits reports whether a member can hold the form with the meaning that it has
// in the oracle.
func (f form) fits(s *Schema, m Member) bool {
	switch {
	case f.on(m.Engine) == "" || f.on(s.Dialect) == "" || f.typ.castName(s.Dialect) == "":
		return false
	case f.typ == boolean, f.typ == json:
		// They are an integer and text to MariaDB.
		return m.Engine != MySQL || s.Dialect == MySQL
	case f.typ == folded:
		// Such columns ignore case only among those of one member.
		return m == filter(s.Members, func(m Member) bool { return m.Engine == MySQL })[0]
	}
	return true
}

// codePoints is MariaDB's name for the order of planned queries.
const codePoints = " COLLATE utf8mb4_nopad_bin"

// collations lists those that a member's text may have without effect on a
// planned query.
func collations(dialect, e Engine) []string {
	switch {
	case e == Postgres && dialect == Postgres:
		// Under "C" only ASCII has a case.
		return []string{"", ` COLLATE "en-x-icu"`}
	case e == Postgres:
		return []string{"", ` COLLATE "C"`, ` COLLATE "en-x-icu"`}
	case e == MySQL && dialect == MySQL:
		return []string{codePoints}
	case e == MySQL:
		return []string{"", " COLLATE utf8mb4_bin", " COLLATE utf8mb4_unicode_ci"}
	case dialect == MySQL:
		return []string{""}
	}
	return []string{"", " COLLATE NOCASE", " COLLATE RTRIM"}
}
