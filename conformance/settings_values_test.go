package conformance

// hostileSetting is a value of a setting, and how it would show.
type hostileSetting struct {
	kind *kind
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
	{kind: pg, name: "client_encoding", value: "'LATIN1'"},
	{kind: pg, name: "DateStyle", value: "'SQL, DMY'", probe: "t.d::text"},
	{kind: pg, name: "extra_float_digits", value: "-3", probe: "t.f::text"},
	{kind: pg, name: "IntervalStyle", value: "iso_8601", probe: "t.span"},
	{kind: pg, name: "IntervalStyle", value: "sql_standard", probe: "t.span * -1 < interval '-1 day 2 hours'"},
	{kind: pg, name: "bytea_output", value: "escape", probe: "t.b::text"},
	{kind: pg, name: "transform_null_equals", value: "on", probe: "t.n = NULL"},
	{kind: pg, name: "array_nulls", value: "off", probe: "t.s = ANY ('{x,NULL}')"},
	{kind: pg, name: "quote_all_identifiers", value: "on", probe: "quote_ident(t.code)"},
	{kind: pg, name: "timezone_abbreviations", value: "'Australia'", probe: "t.at AT TIME ZONE 'EST'"},
	{kind: pg, name: "gin_fuzzy_search_limit", value: "1"},
	{kind: pg, name: "TimeZone", value: "'Asia/Kathmandu'", probe: "t.at::text"},
	{kind: pg, name: "standard_conforming_strings", value: "off", probe: `length(t.s || 'a\\b')`},
	// Few machines have a locale that differs from C in more than its name.
	{kind: pg, name: "lc_numeric", value: "'C.UTF-8'"},
	{kind: pg, name: "lc_monetary", value: "'C.UTF-8'"},
	{kind: pg, name: "lc_time", value: "'C.UTF-8'"},
	{kind: pg, name: "search_path", value: "elsewhere, public, pg_catalog"},
	{kind: pg, name: "default_text_search_config", value: "'pg_catalog.german'", probe: "length(to_tsvector(t.code || ' und der'))"},
	{kind: pg, name: "xmlbinary", value: "hex"},
	{kind: pg, name: "xmloption", value: "document", probe: "xml_is_well_formed(t.code)"},
	{kind: pg, name: "default_transaction_isolation", value: "serializable"},
	{kind: pg, name: "default_transaction_read_only", value: "on", stops: "read.only"},
	{kind: pg, name: "row_security", value: "off"},
	{kind: pg, name: "session_replication_role", value: "replica"},

	{kind: my, name: "sql_select_limit", value: "20"},
	{kind: my, name: "sql_select_limit", value: "0"},
	{kind: my, name: "autocommit", value: "0"},
	{kind: my, name: "completion_type", value: "'CHAIN'"},
	{kind: my, name: "transaction_isolation", value: "'READ-UNCOMMITTED'"},
	{kind: my, name: "tx_isolation", value: "'READ-UNCOMMITTED'"},
	{kind: my, name: "sql_auto_is_null", value: "1"},
	{kind: my, name: "max_error_count", value: "0"},
	{kind: my, name: "character_set_client", value: "latin1", probe: "t.s = 'José'"},
	{kind: my, name: "character_set_connection", value: "utf16"},
	{kind: my, name: "character_set_results", value: "latin1", probe: "t.s"},
	{kind: my, name: "collation_connection", value: "utf8mb4_bin", probe: "DAYNAME(t.d) = 'SUNDAY'"},
	{kind: my, name: "div_precision_increment", value: "9", probe: "t.n / 7"},
	{kind: my, name: "lc_time_names", value: "'de_DE'", probe: "DATE_FORMAT(t.d, '%W %M')"},
	{kind: my, name: "default_week_format", value: "3", probe: "WEEK(t.d)"},
	{kind: my, name: "group_concat_max_len", value: "4", probe: "GROUP_CONCAT(t.s, t.s)"},
	{kind: my, name: "timestamp", value: "1000000000", probe: "t.d < CURDATE()"},
	{kind: my, name: "max_recursive_iterations", value: "2"},
	{kind: my, name: "default_regex_flags", value: "'EXTENDED'", probe: "t.code REGEXP 'a b'"},
	{kind: my, name: "sql_mode", value: "'ANSI_QUOTES'", probe: `CONCAT(t.code, "code")`},
	{kind: my, name: "sql_mode", value: "'PIPES_AS_CONCAT'", probe: "t.n || 0"},
	{kind: my, name: "sql_mode", value: "'NO_BACKSLASH_ESCAPES'", probe: `CONCAT(t.code, '\n')`},
	{kind: my, name: "sql_mode", value: "'HIGH_NOT_PRECEDENCE'", probe: "NOT t.n BETWEEN 5 AND 6"},
	{kind: my, name: "sql_mode", value: "'PAD_CHAR_TO_FULL_LENGTH'", probe: "LENGTH(t.code)"},
	{kind: my, name: "sql_mode", value: "'EMPTY_STRING_IS_NULL'", probe: "CONCAT(t.code, '')", only: "MariaDB"},
	{kind: my, name: "sql_mode", value: "'ORACLE'", probe: "CONCAT(t.code, NULL)", stops: "ORACLE", only: "MariaDB"},
	{kind: my, name: "old_mode", value: "'ZERO_DATE_TIME_CAST'", probe: "YEAR(CAST(CAST(t.at AS TIME) AS DATETIME))"},
	{kind: my, name: "old", value: "1", only: "MariaDB"},
	{kind: my, name: "time_zone", value: "'-03:00'", probe: "HOUR(t.at)"},
	{kind: my, name: "max_sort_length", value: "64"},
	{kind: my, name: "block_encryption_mode", value: "'aes-256-ecb'", probe: "HEX(AES_ENCRYPT(t.code, 'key'))"},
	{kind: my, name: "sql_safe_updates", value: "1"},
	{kind: my, name: "max_join_size", value: "100000"},
	{kind: my, name: "max_join_size", value: "10", stops: "max_join_size"},
	{kind: my, name: "sql_big_selects", value: "0"},
	{kind: my, name: "transaction_read_only", value: "1", stops: "read.only"},
	{kind: my, name: "tx_read_only", value: "1", stops: "read.only"},
	{kind: my, name: "foreign_key_checks", value: "0"},
	{kind: my, name: "unique_checks", value: "0"},
	{kind: my, name: "check_constraint_checks", value: "0"},
	{kind: my, name: "auto_increment_increment", value: "7"},
	{kind: my, name: "auto_increment_offset", value: "3"},
	{kind: my, name: "system_versioning_asof", value: "'2001-01-01 00:00:00'"},
	{kind: my, name: "binlog_format", value: "'STATEMENT'", stops: "binlog_format"},

	{kind: sq, name: "read_uncommitted", value: "1"},
	{kind: sq, name: "case_sensitive_like", value: "1"},
	{kind: sq, name: "reverse_unordered_selects", value: "1"},
	{kind: sq, name: "count_changes", value: "1"},
	{kind: sq, name: "recursive_triggers", value: "1"},
	{kind: sq, name: "encoding", value: "'UTF-16le'", stops: "UTF-"},
	{kind: sq, name: "foreign_keys", value: "1"},
	{kind: sq, name: "ignore_check_constraints", value: "1"},
	{kind: sq, name: "query_only", value: "1", stops: "readonly"},
}
