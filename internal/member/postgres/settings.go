package postgres

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/value"
)

// Settings implements member.SettingLister.
func (dialect) Settings() member.Settings { return settings }

var settings = member.Settings{Format: "%s", List: []member.Setting{
	{
		// A server converts nothing if either side is SQL_ASCII.
		Name: "client_encoding", Safe: member.OneOf("UTF8"), Remedy: "SET client_encoding = 'UTF8'",
		Ask: `CASE WHEN pg_catalog.getdatabaseencoding() = 'SQL_ASCII' THEN 'UTF8'
			WHEN pg_catalog.pg_client_encoding() = 'SQL_ASCII' THEN pg_catalog.getdatabaseencoding()::text ELSE pg_catalog.pg_client_encoding()::text END`,
	},
	// A GIN index would drop rows at random.
	setting("gin_fuzzy_search_limit", "0", member.Always, nil),
	{
		Name: "extra_float_digits", Ask: current("extra_float_digits"), Safe: ExactFloats, Remedy: "SET extra_float_digits = 1", Pinning: member.Always,
		Changes: func(u member.Use) bool {
			return prints(u) && (u.ReadsKind(value.Float) || u.Has("float", "float4", "float8", "real", "double")) ||
				u.ReadsInside(value.Float) || u.WritesOpaque()
		},
	},
	{
		Name: "DateStyle", Ask: current("DateStyle"), Safe: ISODates, Remedy: "SET DateStyle = 'ISO'",
		Changes: func(u member.Use) bool { return prints(u) && usesDates(u) || u.WritesOpaque() },
	},
	setting("IntervalStyle", "postgres", member.UnlessChosen, func(u member.Use) bool {
		made := u.ReadsKind(value.Interval) || u.Has("interval") || u.Calls("age", "make_interval", "justify_*") ||
			u.Has("-") && u.ReadsKind(value.Time, value.Timestamp, value.TimestampTZ)
		// Under sql_standard, a leading sign is that of every field.
		return u.Returns(value.Interval) || made && (prints(u) || u.HasText(signedFields.MatchString)) || u.WritesOpaque()
	}),
	setting("bytea_output", "hex", member.UnlessChosen, func(u member.Use) bool {
		return prints(u) && (u.ReadsKind(value.Bytes) || u.Has("bytea") || u.Calls("decode", "convert_to", "sha*"))
	}),
	setting("transform_null_equals", "off", member.UnlessChosen, func(u member.Use) bool {
		return u.HasPair("=", "null") || u.HasPair("null", "=") || u.HasPair("when", "null") || u.HasPair("(", "null") && u.Has("=")
	}),
	{
		Name: "array_nulls", Ask: current("array_nulls"), Safe: member.OneOf("on"), Remedy: "SET array_nulls = on", Pinning: member.UnlessChosen, AnyDialect: true,
		Changes: func(u member.Use) bool {
			return u.WritesOpaque() || u.HasText(nullElement.MatchString)
		},
	},
	// The catalog would also quote the nextval by which we know a serial column.
	setting("quote_all_identifiers", "off", member.UnlessChosen, func(u member.Use) bool {
		return u.Calls("quote_ident", "format") || u.Has("insert")
	}),
	setting("timezone_abbreviations", "Default", member.UnlessChosen, func(u member.Use) bool {
		return u.HasPair("time", "zone") || u.Calls("timezone", "make_timestamptz") || u.HasText(abbreviated.MatchString)
	}),
	setting("standard_conforming_strings", "on", member.Unpinned, func(u member.Use) bool {
		return u.HasString(func(s string) bool { return strings.Contains(s, `\`) && strings.ContainsAny(s[:1], "'nN") })
	}),
	{
		// lib/pq would begin the write's transaction with READ WRITE.
		Name: "default_transaction_read_only", Ask: current("default_transaction_read_only"), Safe: member.OneOf("off"),
		Remedy: "SET default_transaction_read_only = off", AnyDialect: true, Changes: func(u member.Use) bool { return u.WritesAlone },
	},
	{
		Name: "lc_numeric", Ask: current("lc_numeric"), Safe: englishLocale.MatchString, Remedy: "SET lc_numeric = 'C'",
		Changes: func(u member.Use) bool {
			return u.Calls("to_char", "to_number") && u.HasText(localNumber.MatchString)
		},
	},
}}

var (
	signedFields  = regexp.MustCompile(`(^|')\s*-\s*\d\S*\s+.*\d`)
	nullElement   = regexp.MustCompile(`(?i)[{,]\s*null\s*[,}]`)
	abbreviated   = regexp.MustCompile(`(?i)(:\d\d(\.\d+)?|\d *[ap]m|\d{4}[-/]\d\d?[-/]\d\d?|[ ,]\d{4}) *[a-z]{3,5}\b`)
	englishLocale = regexp.MustCompile(`^(C|POSIX|en_(US|GB)|English_United \w+)(\.|$)`)
	localNumber   = regexp.MustCompile(`(?i)[09][GD]|[GD][09]`)
)

func current(name string) string { return "pg_catalog.current_setting('" + name + "')" }

// setting describes a setting with a single safe value. A server that lacks the setting counts as
// having that value.
func setting(name, safe string, pinning member.Pinning, changes func(member.Use) bool) member.Setting {
	return member.Setting{
		Name: name, Ask: "coalesce(pg_catalog.current_setting('" + name + "', true), '" + safe + "')",
		Safe: member.OneOf(safe), Remedy: "SET " + name + " = '" + safe + "'", Pinning: pinning, Changes: changes,
	}
}

// ExactFloats reports whether this value of extra_float_digits prints floats without loss.
func ExactFloats(digits string) bool {
	n, err := strconv.Atoi(digits)
	return err == nil && n > 0
}

// ISODates reports whether this value of DateStyle prints dates in ISO form.
func ISODates(style string) bool { return strings.HasPrefix(style, "ISO") }

// prints reports whether a statement may turn a value of another type into text.
func prints(u member.Use) bool {
	return u.Has("||", "text", "varchar", "char", "character", "bpchar", "name") ||
		u.Calls("concat*", "format", "quote_*", "to_json*", "json*", "row_to_json", "array_*")
}

func usesDates(u member.Use) bool {
	return u.ReadsKind(value.Date, value.Timestamp, value.TimestampTZ) || u.Calls("now", "to_date", "to_timestamp", "make_*") ||
		u.Has("date", "timestamp", "timestamptz", "current_date", "current_timestamp", "localtimestamp")
}
