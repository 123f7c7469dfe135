package sqlgen

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Engine is a kind of database, or the dialect that it speaks.
type Engine string

// The engines. SQLite is no dialect.
const (
	Postgres Engine = "postgres"
	MySQL    Engine = "mysql"
	SQLite   Engine = "sqlite"
)

// typ is finer than a SQL type: it also says what is safe to do with a value.
type typ string

const (
	boolean typ = "bool"
	// integer is small enough for arithmetic, and big is not.
	integer typ = "int"
	big     typ = "big"
	// All values of a decimal expression have one scale; a numeric's need not.
	decimal typ = "dec"
	numeric typ = "num"
	// Values of float add up exactly, in any order; inexact ones do not.
	float   typ = "float"
	inexact typ = "inexact"
	// text compares by code point, padded is CHAR(n), and folded ignores case.
	text     typ = "text"
	padded   typ = "padded"
	folded   typ = "folded"
	pattern  typ = "pattern"
	date     typ = "date"
	stamp    typ = "stamp"
	instant  typ = "instant"
	clock    typ = "time"
	interval typ = "interval"
	uuid     typ = "uuid"
	bytes    typ = "bytes"
	json     typ = "json"
	// Any jsonb may be a scalar; the other two are safe to edit and to take apart.
	jsonb      typ = "jsonb"
	jsonObject typ = "object"
	jsonArray  typ = "items"
	// An array has exactly its type's elements, and one dimension unless it is a grid.
	intArray     typ = "ints"
	textArray    typ = "texts"
	dateArray    typ = "dates"
	numericArray typ = "nums"
	grid         typ = "grid"
	intRange     typ = "span"
	dateRange    typ = "period"
	stampRange   typ = "during"
	address      typ = "inet"
	// A pair is a row of an integer and a text. A row is the whole row of an item of
	// FROM, whose fields need not compare. Neither can be written as a literal.
	pair     typ = "pair"
	wholeRow typ = "row"
)

// null stands for NULL among values, which are otherwise in their text form.
const null = "NULL"

var texts = []string{"a", "A", "b", "ab", "", "a ", " a", "é", "e", "Zed", "a%", "a_b", `a\b`, "o'n", "10", "2", "日本", "😀", "a,b,c"}

// types gives each type's name in a cast, which is empty if the dialect lacks
// it, and its values, the commonest first.
var types = map[typ]struct {
	postgres, mysql string
	values          []string
}{
	boolean: {"boolean", "SIGNED", []string{"true", "false"}},
	integer: {"integer", "SIGNED", []string{"1", "2", "0", "3", "-1", "4", "5", "7", "-3", "12"}},
	big: {"bigint", "SIGNED", []string{"1", "2", "9007199254740993", "9007199254740992", "0", "-1", "2147483648",
		"9223372036854775807", "-9223372036854775807"}},
	decimal: {"numeric(12,2)", "DECIMAL(12,2)", []string{"1.00", "2.50", "0.10", "0.00", "2.00", "-1.50", "0.20", "0.30", "-0.05", "99999.99"}},
	numeric: {"numeric", "DECIMAL(20,6)", []string{"1.0", "2.5", "1.000", "0.1", "0.333", "-1.5", "0.000001"}},
	float:   {"double precision", "DOUBLE", []string{"1", "0.5", "2.5", "0", "2", "-1.5", "0.125", "1024"}},
	inexact: {"double precision", "DOUBLE", []string{"0.1", "0.7", "1", "0.3", "-2.5", "1e-7", "1e15"}},
	text:    {"text", "CHAR", texts},
	padded:  {"char(4)", "", []string{"a", "A", "ab", "", " a", "é", "abcd"}},
	folded:  {"", "CHAR", texts},
	pattern: {"text", "CHAR", []string{"a%", "%", "_", "%b", "A%", "a_", "% ", "%e%", `a\%`, `a\_b`, `%\\%`, "__", "a", "", "é%"}},
	date:    {"date", "DATE", []string{"2024-02-29", "2024-01-31", "2024-03-01", "2023-12-31", "1969-12-31", "2000-01-01", "2021-01-03"}},
	stamp: {"timestamp", "DATETIME(6)", []string{"2024-02-29 00:00:00", "2024-01-31 23:59:59.999999", "2024-02-29 12:30:00.5",
		"2024-03-01 00:00:00", "1969-12-31 23:59:59", "2023-12-31 18:45:10"}},
	instant: {"timestamptz", "", []string{"2024-02-29 00:00:00", "2024-02-29 12:30:00.5", "2024-01-31 23:59:59.999999",
		"2024-03-01 00:00:00", "2001-09-09 01:46:40"}},
	clock:    {"time", "", []string{"12:30:00", "00:00:00", "23:59:59.999999", "06:00:00.5"}},
	interval: {"interval", "", []string{"1 day", "1 month", "24 hours", "-90 minutes", "1 year 2 days", "0.5 seconds", "30 days"}},
	uuid: {"uuid", "", []string{"00000000-0000-0000-0000-000000000001", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
		"ffffffff-0000-1000-8000-000000000000", "0a000000-ffff-1fff-bfff-ffffffffffff"}},
	bytes: {"bytea", "BINARY", []string{"a", "A", "", "a\x00", "\xff\x00", "a "}},
	json: {"json", "CHAR", []string{`{"a": 1, "b": "x"}`, `{"a": null}`, `{"a": {"b": [1, 2]}, "b": "é"}`, `[1, "a", {"a": 2}]`,
		`{}`, `[]`, `{"a": "a", "b": true}`}},
	jsonb:      {"jsonb", "", []string{`{"a": 1, "b": "x"}`, `[1, "a", {"a": 2}]`, `"a"`, `{"a": {"b": [1, null]}}`, `null`, `2.50`, `2.5`, `true`, `[]`}},
	jsonObject: {"jsonb", "", []string{`{"a": 1, "k": "x"}`, `{"a": null, "v": [1, 2]}`, `{"k": 2, "a": {"0": null, "b": 1}, "é": [null]}`, `{}`, `{"ab": [], "b": true}`}},
	jsonArray:  {"jsonb", "", []string{`[1, 2]`, `["a", null, {"a": 2, "k": null}]`, `[[1], "b", "a"]`, `[]`, `[2.50]`}},
	intArray:   {"integer[]", "", []string{"{1,2}", "{2,NULL,0}", "{3,1,1}", "{}", "{1}", "[0:1]={1,2}", "{NULL}", "{12,-1,4,5}"}},
	textArray: {"text[]", "", []string{"{a,b}", `{A,NULL,""}`, `{ab,"a ",a,a}`, "{}", "{a}", `{"a,b,c","NULL",é}`, `{"a\\b",o'n,日本}`,
		"[-1:0]={a,b}"}},
	dateArray:    {"date[]", "", []string{"{2024-02-29}", "{2024-03-01,NULL,2024-01-31}", "{}", "{1969-12-31,2024-02-29}"}},
	numericArray: {"numeric[]", "", []string{"{1.0,2.5}", "{1.000,2.50}", "{0.1,NULL}", "{}", "{-1.5}"}},
	grid:         {"integer[]", "", []string{"{{1,2},{3,4}}", "{{1},{2}}", "{1,2}", "[0:0][2:3]={{NULL,5}}", "{}"}},
	intRange:     {"int4range", "", []string{"[1,3)", "(0,2]", "[3,5]", "(,2)", "empty", "[2,)", "(,)", "[-3,1)"}},
	dateRange: {"daterange", "", []string{"[2024-01-31,2024-03-01)", "[2024-02-29,2024-03-01]", "(,2024-01-31)", "empty",
		"(2023-12-31,)"}},
	stampRange: {"tsrange", "", []string{"[2024-01-31,2024-02-29)", "[2024-02-29,2024-02-29 12:30:00.5]", "(2024-02-29,)", "empty",
		"(,2024-02-29]"}},
	address:  {"inet", "", []string{"10.0.0.1", "10.0.0.0/8", "9.255.0.1/16", "10.0.0.1/24", "::1", "2001:db8::/32", "::ffff:10.0.0.1"}},
	pair:     {"record", "", nil},
	wholeRow: {"record", "", nil},
}

// The sets of types that the grammar ranges over. Equal values of a key type
// look alike, so it does not matter which of them a query keeps.
var (
	extremeTypes = []typ{integer, text, decimal, big, float, inexact, date, stamp, instant, clock}
	keyTypes     = append([]typ{integer, text, boolean, uuid, bytes}, slices.Concat(extremeTypes, nestedKeys)...)
	nestedKeys   = []typ{intArray, textArray, dateArray, grid, intRange, dateRange, stampRange, address}
	orderedTypes = append([]typ{integer, numeric, interval, padded, folded, numericArray, jsonb}, keyTypes...)
	allTypes     = append([]typ{integer, json, jsonObject, jsonArray, pair}, orderedTypes...)
	// groupedTypes can be grouped and sorted, though not all can be compared with a literal.
	groupedTypes = append([]typ{pair}, keyTypes...)
	typeSets     = map[string][]typ{
		"extreme": extremeTypes, "key": keyTypes, "ordered": orderedTypes, "all": allTypes,
		// A choice among decimals would mix their scales.
		"choice": {integer, text, boolean, big, numeric, float, inexact, date, stamp, instant, clock, interval, uuid, bytes,
			intArray, textArray, numericArray, intRange, jsonObject},
		// The text of a float would tell zero from minus zero, though either may stand for both.
		"printed": {integer, text, boolean, big, decimal, numeric, padded, date, stamp, instant, clock, interval, uuid, bytes, jsonb, intRange, pair},
	}
)

func (t typ) castName(dialect Engine) string {
	if dialect == MySQL {
		return types[t].mysql
	}
	return types[t].postgres
}

// literal writes a value for a context that gives it its type.
func (t typ) literal(e Engine, value string) string {
	switch {
	case value == null, t == boolean, t == integer, t == big, t == decimal, t == numeric:
		return value
	case t == float, t == inexact:
		if e == MySQL && !strings.Contains(value, "e") {
			return value + "e0"
		}
		return value
	case t == bytes && e == Postgres:
		return `'\x` + hex.EncodeToString([]byte(value)) + "'"
	case t == bytes:
		return "x'" + hex.EncodeToString([]byte(value)) + "'"
	case t == instant && e != MySQL:
		value += "+00:00"
	case e == MySQL:
		value = strings.ReplaceAll(value, `\`, `\\`)
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}

// argument gives a value as an application would pass it.
func (t typ) argument(value string) any {
	if value == null {
		return nil
	}
	switch t {
	case boolean:
		return value == "true"
	case integer, big:
		return must(strconv.ParseInt(value, 10, 64))
	case float, inexact:
		return must(strconv.ParseFloat(value, 64))
	case date:
		return must(time.Parse(time.DateOnly, value))
	case stamp, instant:
		return must(time.Parse(time.DateTime, value))
	case bytes:
		return []byte(value)
	}
	return value
}

// must is for this package's own data.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// value favours the first few of values, so that rows match and repeat.
func (d *dice) value(values []string) string {
	if !d.chance(45) {
		values = values[:min(4, len(values))]
	}
	return pick(d, values)
}
