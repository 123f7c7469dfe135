package mysql

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Settings implements member.SettingLister.
func (*dialect) Settings() member.Settings { return sessionSettings }

const (
	// isolationVariable holds each server's name for the variable. Each skips the other's comment.
	isolationVariable = "/*!50720 @@transaction_isolation */ /*M! @@tx_isolation */"
	setNames          = "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci"
)

// The values are selected as bytes, which are not converted to character_set_results.
var sessionSettings = member.Settings{Format: "CAST(CONVERT(%s USING utf8mb4) AS BINARY)", List: []member.Setting{
	// No read is safe under these.
	{Name: "sql_select_limit", Ask: "@@sql_select_limit", Safe: atLeast(1<<31 - 1), Remedy: "SET sql_select_limit = 18446744073709551615", Pinning: member.Always},
	{Name: "autocommit", Ask: "@@autocommit + 0", Safe: member.OneOf("1"), Remedy: "SET autocommit = 1", Pinning: member.Always},
	{Name: "completion_type", Ask: "@@completion_type", Safe: member.OneOf("NO_CHAIN"), Remedy: "SET completion_type = 'NO_CHAIN'", Pinning: member.Always},
	{
		Name: "transaction_isolation (tx_isolation)", Ask: isolationVariable, Safe: member.OneOf("READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE"),
		Remedy: "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", Pinning: member.Always, Optional: true,
	},
	{Name: "sql_auto_is_null", Ask: "@@sql_auto_is_null + 0", Safe: member.OneOf("0"), Remedy: "SET sql_auto_is_null = 0", Pinning: member.Always},
	// Only a warning tells that MariaDB's catalog has left out a table. On MySQL it takes a privilege to set.
	{Name: "max_error_count", Ask: onMariaDB("@@max_error_count", "64"), Safe: atLeast(1), Remedy: "SET max_error_count = 64", Pinning: member.Always},
	{Name: "character_set_connection", Ask: "@@character_set_connection", Safe: extendsASCII, Remedy: setNames, Pinning: member.Always},
	{Name: "character_set_results", Ask: "@@character_set_results", Safe: extendsASCII, Remedy: setNames, Pinning: member.Always},

	// These change what some expressions mean.
	textSetting("character_set_client"), textSetting("character_set_connection"), textSetting("character_set_results"),
	{
		Name: "collation_connection", Ask: "@@collation_connection", Remedy: setNames, Pinning: member.UnlessChosen,
		Safe: func(collation string) bool { return strings.HasSuffix(collation, "_ci") },
		// It is the collation of all text that does not come from a column.
		Changes: func(u member.Use) bool {
			made := u.ComparesStrings() || printsNames(u) || u.Calls("hex", "elt", "field", "strcmp", "least", "greatest")
			return (u.HasPair("as", "char") || u.HasPair(",", "char")) && u.ReadsKind(value.Text, value.Bytes) || made && u.HasText(hasLetter)
		},
	},
	variable("div_precision_increment", "4", func(u member.Use) bool { return u.Has("/") || u.Calls("avg", "std*", "var*") }),
	variable("lc_time_names", "en_US", printsNames),
	variable("default_week_format", "0", func(u member.Use) bool { return u.Calls("week") || u.HasPair("week", "from") }),
	{
		Name: "group_concat_max_len", Ask: "@@group_concat_max_len", Safe: atLeast(1024), Remedy: "SET group_concat_max_len = 1048576", Pinning: member.Always,
		Changes: func(u member.Use) bool { return u.Calls("group_concat", "json_arrayagg", "json_objectagg") },
	},
	{
		Name: "timestamp", Ask: "IF(ABS(TIMESTAMPDIFF(SECOND, NOW(), SYSDATE())) < 60, 0, @@timestamp) DIV 1", Safe: member.OneOf("0"),
		Remedy: "SET timestamp = DEFAULT", Pinning: member.UnlessChosen,
		Changes: func(u member.Use) bool {
			return u.Calls("now", "curdate", "curtime", "unix_timestamp") ||
				u.Has("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp", "utc_date", "utc_time", "utc_timestamp")
		},
	},
	{
		Name: "max_recursive_iterations", Ask: onMariaDB("@@max_recursive_iterations", "1000"), Safe: atLeast(1000),
		Remedy: "SET max_recursive_iterations = 1000", Pinning: member.UnlessChosen, Changes: func(u member.Use) bool { return u.Has("recursive") },
	},
	{
		Name: "default_regex_flags", Ask: onMariaDB("@@default_regex_flags", "NULL"), Safe: member.OneOf(""),
		Remedy: "SET default_regex_flags = ''", Pinning: member.UnlessChosen,
		Changes: func(u member.Use) bool { return u.Has("regexp", "rlike") || u.Calls("regexp_*") },
	},
	{
		Name: "old_mode", Ask: onMariaDB("@@old_mode", "NULL"), Safe: lacks("ZERO_DATE_TIME_CAST"),
		Remedy: "SET old_mode = REPLACE(@@old_mode, 'ZERO_DATE_TIME_CAST', '')", Changes: func(u member.Use) bool { return u.ReadsKind(value.Time) || u.Has("time") },
	},

	mode("ORACLE", func(member.Use) bool { return true }),
	mode("EMPTY_STRING_IS_NULL", func(u member.Use) bool {
		return u.HasText(func(s string) bool { return s == "" || strings.HasSuffix(s, "''") || strings.HasSuffix(s, `""`) })
	}),
	mode("ANSI_QUOTES", func(u member.Use) bool { return u.HasString(func(s string) bool { return strings.HasSuffix(s, `"`) }) }),
	mode("NO_BACKSLASH_ESCAPES", func(u member.Use) bool {
		return u.HasString(hasBackslash) || u.Has("like") && u.HasText(hasBackslash)
	}),
	mode("PIPES_AS_CONCAT", func(u member.Use) bool { return u.Has("||") }),
	mode("HIGH_NOT_PRECEDENCE", func(u member.Use) bool { return u.HasAmbiguousNot() }),
	mode("REAL_AS_FLOAT", func(u member.Use) bool { return u.Has("real") }),
	mode("PAD_CHAR_TO_FULL_LENGTH", func(u member.Use) bool {
		return u.Reads(func(c schema.Column) bool { return c.Type.Name == "char" })
	}),
	mode("NO_UNSIGNED_SUBTRACTION", func(u member.Use) bool {
		return u.Has("-") && (u.Has("unsigned") || u.Reads(func(c schema.Column) bool { return c.Type.Unsigned }))
	}),
	mode("SIMULTANEOUS_ASSIGNMENT", func(u member.Use) bool { return u.Has("update") && u.Has(",") }),
	mode("TIME_ROUND_FRACTIONAL", castsToTime), mode("TIME_TRUNCATE_FRACTIONAL", castsToTime),
}}

var nameSpecifier = regexp.MustCompile(`%[abMW]`)

// variable is a setting that has a single safe value.
func variable(name, safe string, changes func(member.Use) bool) member.Setting {
	remedy := "SET " + name + " = " + safe
	return member.Setting{Name: name, Ask: "@@" + name, Safe: member.OneOf(safe), Remedy: remedy, Pinning: member.UnlessChosen, Changes: changes}
}

// mode is one flag of sql_mode.
func mode(flag string, changes func(member.Use) bool) member.Setting {
	return member.Setting{Name: "sql_mode", Ask: "@@sql_mode", Safe: lacks(flag), Remedy: "sql_mode without " + flag, Changes: changes}
}

// textSetting describes a setting for a character set. Under any but UTF-8, the application would
// write or read other bytes than planned statements do.
func textSetting(name string) member.Setting {
	return member.Setting{
		Name: name, Ask: "@@" + name, Remedy: setNames, Pinning: member.UnlessChosen,
		Safe: func(charset string) bool { return strings.HasPrefix(charset, "utf8") },
		Changes: func(u member.Use) bool {
			return u.ReadsKind(value.Text, value.JSON) || strings.ContainsFunc(u.Text, func(r rune) bool { return r >= utf8.RuneSelf })
		},
	}
}

func onMariaDB(variable, otherwise string) string {
	return "COALESCE(/*M! " + variable + ", */ " + otherwise + ")"
}

func atLeast(least uint64) func(string) bool {
	return func(text string) bool {
		n, err := strconv.ParseUint(text, 10, 64)
		return err == nil && n >= least
	}
}

func lacks(flag string) func(string) bool {
	return func(flags string) bool { return !slices.Contains(strings.Split(flags, ","), flag) }
}

// extendsASCII reports whether numbers and keywords read the same in a character set.
func extendsASCII(charset string) bool {
	return !slices.Contains([]string{"ucs2", "utf16", "utf16le", "utf32"}, charset)
}

func printsNames(u member.Use) bool {
	return u.Calls("dayname", "monthname") || u.Calls("date_format", "from_unixtime") && u.HasText(nameSpecifier.MatchString)
}

func hasLetter(s string) bool { return strings.ContainsFunc(s, unicode.IsLetter) }

func hasBackslash(s string) bool { return strings.Contains(s, `\`) }

func castsToTime(u member.Use) bool { return u.Calls("cast", "convert") && u.Has("time", "datetime") }
