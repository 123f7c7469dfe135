package outline

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// pureCalls holds the keywords, types and built-in functions that may come before a
// parenthesis in a query that changes nothing. A query that calls anything else may write.
var pureCalls = lex.Words(`
	all and any array as between by case cube distinct div else escape except exists filter from group grouping having
	ilike in index intersect is join key lateral like limit not offset on or over partition regexp rlike rollup row
	sets some then to union using values when where xor zone first next against match

	bit char character dec decimal float interval numeric time timestamp timestamptz varchar varying binary cast convert

	array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop covar_samp every group_concat json_agg
	json_arrayagg json_object_agg json_objectagg jsonb_agg jsonb_object_agg max min mode percentile_cont percentile_disc
	std stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance any_value
	regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy median range_agg
	range_intersect_agg

	cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

	coalesce greatest if ifnull isnull least nullif

	abs acos asin atan atan2 cbrt ceil ceiling cos degrees exp floor ln log log10 log2 mod pi pow power radians rand
	random round sign sin sqrt tan trunc truncate width_bucket

	ascii bit_length btrim char_length character_length chr concat concat_ws decode encode field find_in_set format hex
	initcap instr lcase left length locate lower lpad ltrim md5 mid octet_length overlay position quote_ident
	quote_literal regexp_like regexp_match regexp_matches regexp_replace regexp_substr repeat replace reverse right rpad
	rtrim sha1 sha2 sha256 split_part starts_with strcmp string_to_array strpos substr substring substring_index
	translate trim ucase unhex upper

	adddate age clock_timestamp convert_tz curdate current_date current_time current_timestamp curtime date date_add
	date_bin date_format date_part date_sub date_trunc datediff day dayofmonth dayofweek dayofyear extract from_unixtime
	hour last_day localtime localtimestamp make_date make_interval make_timestamp minute month now quarter second
	str_to_date subdate timestampadd timestampdiff timezone to_char to_date to_number to_timestamp unix_timestamp
	utc_date utc_time utc_timestamp week weekday year

	dayname div elt from_days gcd insert isfinite justify_days justify_hours justify_interval lcm make_time
	make_timestamptz makedate microsecond monthname num_nonnulls num_nulls nvl regexp_count regexp_instr scale sec_to_time
	sha sha224 sha384 sha512 space statement_timestamp time_to_sec timediff to_base64 to_days to_hex
	transaction_timestamp trim_scale weekofyear yearweek crc32
	regexp_split_to_array regexp_split_to_table quote_nullable get_byte convert_from convert_to min_scale factorial cot
	sinh cosh tanh asinh acosh atanh sind cosd tand cotd asind acosd atand atan2d session_user system_user quote nvl2
	add_months addtime subtime maketime time_format period_add period_diff

	array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position array_positions
	array_prepend array_remove array_replace array_to_json array_to_string array_upper cardinality generate_series
	generate_subscripts string_to_table trim_array unnest ordinality overlaps sysdate

	json_array json_array_elements json_array_length json_build_array json_build_object json_contains json_each
	json_extract json_length json_object json_type json_unquote json_value jsonb_array_elements jsonb_array_elements_text
	jsonb_array_length jsonb_build_array jsonb_build_object jsonb_each jsonb_each_text jsonb_typeof row_to_json to_json
	to_jsonb plainto_tsquery to_tsquery to_tsvector ts_rank websearch_to_tsquery
	json_each_text json_array_elements_text json_object_keys jsonb_object_keys json_to_record jsonb_to_record
	json_to_recordset jsonb_to_recordset json_populate_record jsonb_populate_record json_populate_recordset
	jsonb_populate_recordset jsonb_set jsonb_set_lax jsonb_insert jsonb_pretty json_strip_nulls jsonb_strip_nulls
	jsonb_object jsonb_concat jsonb_delete jsonb_delete_path jsonb_path_query jsonb_path_query_array
	jsonb_path_query_first jsonb_path_exists jsonb_path_match json_typeof jsonb_exists jsonb_exists_any jsonb_exists_all
	json_extract_path json_extract_path_text jsonb_extract_path jsonb_extract_path_text json_set json_insert json_replace
	json_remove json_array_append json_merge_patch json_merge_preserve json_contains_path json_overlaps json_depth
	json_keys json_valid json_quote json_table columns int integer bigint mediumint smallint tinyint datetime

	int4range int8range numrange daterange tsrange tstzrange int4multirange int8multirange nummultirange datemultirange
	tsmultirange tstzmultirange multirange isempty lower_inc upper_inc lower_inf upper_inf range_merge inet cidr host
	text abbrev masklen set_masklen family network broadcast netmask hostmask inet_merge inet_same_family

	col_description current_database current_schema current_schemas current_setting current_user database format_type
	gen_random_uuid obj_description pg_get_constraintdef pg_get_expr pg_get_indexdef pg_table_is_visible pg_typeof schema
	sqlite_version to_regclass user uuid version`)

// sessionFunctions leave state on their connection.
var sessionFunctions = lex.Words(`pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared
	set_config setseed get_lock`)

// callsUnknown reports whether the call at the cursor may be of a user's function.
func callsUnknown(c *lex.Cursor) bool {
	t := c.Peek()
	if c.Ahead(-1).Is(".") {
		return c.Ahead(-2).Text != "pg_catalog"
	}
	return !pureCalls[t.Text] && !sessionFunctions[t.Text] && !t.In(lex.Reserved[syntax.Postgres])
}

// unknownCalls lists the names that stand before a parenthesis and may be a user's
// functions.
func unknownCalls(c lex.Cursor) (names []string) {
	for ; !c.Done(); c.Next() {
		if c.Peek().IsName() && c.Ahead(1).Is("(") && callsUnknown(&c) {
			names = append(names, c.Peek().Text)
		}
	}
	return names
}
