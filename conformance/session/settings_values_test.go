package session

import "github.com/mediator/mediator/conformance/internal/harness"

// hostileSetting is a value of a setting, and how it would show.
type hostileSetting struct {
	kind *harness.Kind
	// value is as SET takes it.
	name, value string
	// probe is an expression over the table t, to which the value gives another meaning.
	probe string
	// stops matches the error of the work that the value forbids.
	stops string
	// only is the one server that has the value, if the other has the setting.
	only string
}

var hostileSettings = []hostileSetting{
	{kind: harness.Postgres, name: "client_encoding", value: "'LATIN1'"},
	{kind: harness.Postgres, name: "DateStyle", value: "'SQL, DMY'", probe: "t.d::text"},
	{kind: harness.Postgres, name: "extra_float_digits", value: "-3", probe: "t.f::text"},
	{kind: harness.Postgres, name: "IntervalStyle", value: "iso_8601", probe: "t.span"},
	{kind: harness.Postgres, name: "IntervalStyle", value: "sql_standard", probe: "t.span * -1 < interval '-1 day 2 hours'"},
	{kind: harness.Postgres, name: "bytea_output", value: "escape", probe: "t.b::text"},
	{kind: harness.Postgres, name: "transform_null_equals", value: "on", probe: "t.n = NULL"},
	{kind: harness.Postgres, name: "array_nulls", value: "off", probe: "t.s = ANY ('{x,NULL}')"},
	{kind: harness.Postgres, name: "quote_all_identifiers", value: "on", probe: "quote_ident(t.code)"},
	{kind: harness.Postgres, name: "timezone_abbreviations", value: "'Australia'", probe: "t.at AT TIME ZONE 'EST'"},
	{kind: harness.Postgres, name: "timezone_abbreviations", value: "'Australia'", probe: "t.at - timestamptz 'Jan 2 2024 3:00 pm EST'"},
	{kind: harness.Postgres, name: "gin_fuzzy_search_limit", value: "1"},
	{kind: harness.Postgres, name: "TimeZone", value: "'Asia/Kathmandu'", probe: "t.at::text"},
	{kind: harness.Postgres, name: "standard_conforming_strings", value: "off", probe: `length(t.s || 'a\\b')`},
	// Few machines have a locale that differs from C in more than its name.
	{kind: harness.Postgres, name: "lc_numeric", value: "'C.UTF-8'"},
	{kind: harness.Postgres, name: "lc_monetary", value: "'C.UTF-8'"},
	{kind: harness.Postgres, name: "lc_time", value: "'C.UTF-8'"},
	{kind: harness.Postgres, name: "search_path", value: "elsewhere, public, pg_catalog"},
	{kind: harness.Postgres, name: "default_text_search_config", value: "'pg_catalog.german'", probe: "length(to_tsvector(t.code || ' und der'))"},
	{kind: harness.Postgres, name: "xmlbinary", value: "hex"},
	{kind: harness.Postgres, name: "xmloption", value: "document", probe: "xml_is_well_formed(t.code)"},
	{kind: harness.Postgres, name: "default_transaction_isolation", value: "serializable"},
	{kind: harness.Postgres, name: "default_transaction_read_only", value: "on", stops: "read.only"},
	{kind: harness.Postgres, name: "row_security", value: "off"},
	{kind: harness.Postgres, name: "session_replication_role", value: "replica"},

	{kind: harness.MySQL, name: "sql_select_limit", value: "20"},
	{kind: harness.MySQL, name: "sql_select_limit", value: "0"},
	{kind: harness.MySQL, name: "autocommit", value: "0"},
	{kind: harness.MySQL, name: "completion_type", value: "'CHAIN'"},
	{kind: harness.MySQL, name: "transaction_isolation", value: "'READ-UNCOMMITTED'"},
	{kind: harness.MySQL, name: "tx_isolation", value: "'READ-UNCOMMITTED'"},
	{kind: harness.MySQL, name: "sql_auto_is_null", value: "1"},
	{kind: harness.MySQL, name: "max_error_count", value: "0"},
	{kind: harness.MySQL, name: "character_set_client", value: "latin1", probe: "t.s = 'José'"},
	{kind: harness.MySQL, name: "character_set_connection", value: "utf16"},
	{kind: harness.MySQL, name: "character_set_results", value: "latin1", probe: "t.s"},
	{kind: harness.MySQL, name: "collation_connection", value: "utf8mb4_bin", probe: "DAYNAME(t.d) = 'SUNDAY'"},
	{kind: harness.MySQL, name: "div_precision_increment", value: "9", probe: "t.n / 7"},
	{kind: harness.MySQL, name: "lc_time_names", value: "'de_DE'", probe: "DATE_FORMAT(t.d, '%W %M')"},
	{kind: harness.MySQL, name: "default_week_format", value: "3", probe: "WEEK(t.d)"},
	{kind: harness.MySQL, name: "group_concat_max_len", value: "4", probe: "GROUP_CONCAT(t.s, t.s)"},
	{kind: harness.MySQL, name: "timestamp", value: "1000000000", probe: "t.d < CURDATE()"},
	{kind: harness.MySQL, name: "max_recursive_iterations", value: "2"},
	{kind: harness.MySQL, name: "default_regex_flags", value: "'EXTENDED'", probe: "t.code REGEXP 'a b'"},
	{kind: harness.MySQL, name: "sql_mode", value: "'ANSI_QUOTES'", probe: `CONCAT(t.code, "code")`},
	{kind: harness.MySQL, name: "sql_mode", value: "'PIPES_AS_CONCAT'", probe: "t.n || 0"},
	{kind: harness.MySQL, name: "sql_mode", value: "'NO_BACKSLASH_ESCAPES'", probe: `CONCAT(t.code, '\n')`},
	{kind: harness.MySQL, name: "sql_mode", value: "'HIGH_NOT_PRECEDENCE'", probe: "NOT t.n BETWEEN 5 AND 6"},
	{kind: harness.MySQL, name: "sql_mode", value: "'PAD_CHAR_TO_FULL_LENGTH'", probe: "LENGTH(t.code)"},
	{kind: harness.MySQL, name: "sql_mode", value: "'EMPTY_STRING_IS_NULL'", probe: "CONCAT(t.code, '')", only: "MariaDB"},
	{kind: harness.MySQL, name: "sql_mode", value: "'ORACLE'", probe: "CONCAT(t.code, NULL)", stops: "ORACLE", only: "MariaDB"},
	{kind: harness.MySQL, name: "old_mode", value: "'ZERO_DATE_TIME_CAST'", probe: "YEAR(CAST(CAST(t.at AS TIME) AS DATETIME))"},
	{kind: harness.MySQL, name: "old", value: "1", only: "MariaDB"},
	{kind: harness.MySQL, name: "time_zone", value: "'-03:00'", probe: "HOUR(t.at)"},
	{kind: harness.MySQL, name: "max_sort_length", value: "64"},
	{kind: harness.MySQL, name: "block_encryption_mode", value: "'aes-256-ecb'", probe: "HEX(AES_ENCRYPT(t.code, 'key'))"},
	{kind: harness.MySQL, name: "sql_safe_updates", value: "1"},
	{kind: harness.MySQL, name: "max_join_size", value: "100000"},
	{kind: harness.MySQL, name: "max_join_size", value: "10", stops: "max_join_size"},
	{kind: harness.MySQL, name: "sql_big_selects", value: "0"},
	{kind: harness.MySQL, name: "transaction_read_only", value: "1", stops: "read.only"},
	{kind: harness.MySQL, name: "tx_read_only", value: "1", stops: "read.only"},
	{kind: harness.MySQL, name: "foreign_key_checks", value: "0"},
	{kind: harness.MySQL, name: "unique_checks", value: "0"},
	{kind: harness.MySQL, name: "check_constraint_checks", value: "0"},
	{kind: harness.MySQL, name: "auto_increment_increment", value: "7"},
	{kind: harness.MySQL, name: "auto_increment_offset", value: "3"},
	{kind: harness.MySQL, name: "system_versioning_asof", value: "'2001-01-01 00:00:00'"},
	{kind: harness.MySQL, name: "binlog_format", value: "'STATEMENT'", stops: "binlog_format"},

	{kind: harness.SQLite, name: "read_uncommitted", value: "1"},
	{kind: harness.SQLite, name: "case_sensitive_like", value: "1"},
	{kind: harness.SQLite, name: "reverse_unordered_selects", value: "1"},
	{kind: harness.SQLite, name: "count_changes", value: "1"},
	{kind: harness.SQLite, name: "recursive_triggers", value: "1"},
	{kind: harness.SQLite, name: "encoding", value: "'UTF-16le'", stops: "UTF-"},
	{kind: harness.SQLite, name: "foreign_keys", value: "1"},
	{kind: harness.SQLite, name: "ignore_check_constraints", value: "1"},
	{kind: harness.SQLite, name: "query_only", value: "1", stops: "readonly"},
}
