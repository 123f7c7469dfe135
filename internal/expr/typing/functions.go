package typing

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// commonCalls mean the same in both dialects.
var commonCalls = map[string][]signature{
	"lower":            {sig("lower", textType, textType)},
	"upper":            {sig("upper", textType, textType)},
	"reverse":          {sig("reverse", textType, textType)},
	"char_length":      {sig("length", value.Int4Type, textType)},
	"character_length": {sig("length", value.Int4Type, textType)},
	"replace":          {sig("replace", textType, textType, textType, textType)},
	"repeat":           {sig("repeat", textType, textType, anyInt)},
	"atan2":            {sig("atan2", floatType, floatType, floatType)},
	"pi":               {sig("pi", floatType)},
}

// postgresCalls are the functions of the postgres dialect, by their names in SQL. Where
// several signatures fit equally well, the first is taken.
var postgresCalls = kernel.MergeTables(commonCalls, postgresRegexCalls, map[string][]signature{
	"length":         {sig("length", value.Int4Type, textType), sig("octet_length", value.Int4Type, value.BytesType)},
	"octet_length":   {sig("octet_length", value.Int4Type, textType), sig("octet_length", value.Int4Type, value.BytesType)},
	"ascii":          {sig("ascii", value.Int4Type, textType)},
	"substr":         substrings,
	"substring":      substrings,
	"left":           {sig("left", textType, textType, anyInt)},
	"right":          {sig("right", textType, textType, anyInt)},
	"btrim":          optional(sig("btrim", textType, textType, textType)),
	"ltrim":          optional(sig("ltrim", textType, textType, textType)),
	"rtrim":          optional(sig("rtrim", textType, textType, textType)),
	"lpad":           optional(sig("lpad", textType, textType, anyInt, textType)),
	"rpad":           optional(sig("rpad", textType, textType, anyInt, textType)),
	"strpos":         {sig("strpos", value.Int4Type, textType, textType)},
	"split_part":     {sig("split_part", textType, textType, textType, anyInt)},
	"starts_with":    {sig("starts_with", value.BoolType, textType, textType)},
	"initcap":        {sig("initcap", textType, textType)},
	"translate":      {sig("translate", textType, textType, textType, textType)},
	"overlay":        optional(sig("overlay", textType, textType, textType, anyInt, anyInt)),
	"chr":            {sig("chr", textType, anyInt)},
	"quote_literal":  {sig("quote_literal", textType, textType)},
	"quote_nullable": {sig("quote_nullable", textType, textType)},
	"quote_ident":    {sig("quote_ident", textType, textType)},
	"position":       {sig("strpos", value.Int4Type, textType, textType), sig("bytes_position", value.Int4Type, value.BytesType, value.BytesType)},
	"get_byte":       {sig("get_byte", value.Int4Type, value.BytesType, value.Int4Type)},
	"convert_from":   {sig("convert_utf8", textType, value.BytesType, textType)},
	"convert_to":     {sig("convert_utf8", value.BytesType, textType, textType)},
	"to_number":      {sig("to_number", decimalType, textType, textType)},
	"bit_length":     {sig("bit_length", value.Int4Type, textType), sig("bit_length", value.Int4Type, value.BytesType)},

	"md5":             {sig("md5", textType, textType), sig("md5", textType, value.BytesType)},
	"sha224":          {sig("sha224", value.BytesType, value.BytesType)},
	"sha256":          {sig("sha256", value.BytesType, value.BytesType)},
	"sha384":          {sig("sha384", value.BytesType, value.BytesType)},
	"sha512":          {sig("sha512", value.BytesType, value.BytesType)},
	"encode":          {sig("encode", textType, value.BytesType, textType)},
	"decode":          {sig("decode", value.BytesType, textType, textType)},
	"string_to_array": optional(sig("string_to_array", textArrayType, textType, textType, textType)),
	"to_hex":          {sig("to_hex", textType, anyInt)},

	"cbrt":       {sig("cbrt", floatType, floatType)},
	"degrees":    {sig("degrees", floatType, floatType)},
	"trim_scale": {sig("trim_scale", decimalType, decimalType)},
	"min_scale":  {sig("min_scale", value.Int4Type, decimalType)},
	"factorial":  {sig("factorial", decimalType, anyInt)},
	"gcd":        {sig("decimal_gcd", decimalType, decimalType, decimalType)},
	"lcm":        {sig("decimal_lcm", decimalType, decimalType, decimalType)},
	"atan2d":     {sig("atan2d", floatType, floatType, floatType)},
	"width_bucket": {
		sig("width_bucket", value.Int4Type, floatType, floatType, floatType, anyInt),
		sig("width_bucket", value.Int4Type, decimalType, decimalType, decimalType, anyInt),
	},

	"sign":    floatOrDecimal("sign"),
	"round":   append(floatOrDecimal("round"), sig("round", decimalType, decimalType, anyInt)),
	"trunc":   append(floatOrDecimal("trunc"), sig("trunc", decimalType, decimalType, anyInt)),
	"floor":   floatOrDecimal("floor"),
	"ceil":    floatOrDecimal("ceil"),
	"ceiling": floatOrDecimal("ceil"),
	"sqrt":    floatOrDecimal("sqrt"),
	"exp":     floatOrDecimal("exp"),
	"ln":      floatOrDecimal("ln"),
	"log":     append(floatOrDecimal("log10"), sig("log", decimalType, decimalType, decimalType)),
	"log10":   floatOrDecimal("log10"),
	"power":   powers,
	"pow":     powers,
	"div":     {sig("div", decimalType, decimalType, decimalType)},
	"scale":   {sig("scale", value.Int4Type, decimalType)},
})

// floatFunctions take one float and return one, in both dialects. Each has a kernel of
// its own name.
var floatFunctions = []string{"sin", "cos", "tan", "asin", "acos", "atan", "radians"}

// postgresFloatFunctions are like floatFunctions, but only PostgreSQL has them.
var postgresFloatFunctions = strings.Fields("cot sinh cosh tanh asinh acosh atanh sind cosd tand cotd asind acosd atand")

var substrings = slices.Concat(optional(sig("substr", textType, textType, anyInt, anyInt)),
	optional(sig("bytes_substr", value.BytesType, value.BytesType, anyInt, anyInt)))

var powers = []signature{sig("power", floatType, floatType, floatType), sig("power", decimalType, decimalType, decimalType)}

// postgresTimeCalls are kept apart from postgresCalls, since Builder.timeCall first
// converts their dates.
var postgresTimeCalls = map[string][]signature{
	"extract": {
		sig("extract", decimalType, textType, instantType), sig("extract", decimalType, textType, timestampType),
		sig("extract", decimalType, textType, dateType), sig("extract", decimalType, textType, timeType),
		sig("extract", decimalType, textType, intervalType),
	},
	"date_trunc": {
		sig("date_trunc", instantType, textType, instantType), sig("date_trunc", timestampType, textType, timestampType),
		sig("date_trunc", intervalType, textType, intervalType), sig("date_trunc_in", instantType, textType, instantType, textType),
	},
	"date_bin": {
		sig("date_bin", instantType, intervalType, instantType, instantType),
		sig("date_bin", timestampType, intervalType, timestampType, timestampType),
	},
	"age": {sig("age", intervalType, instantType, instantType), sig("age", intervalType, timestampType, timestampType)},
	"timezone": {
		sig("timezone", timestampType, textType, instantType), sig("timezone", instantType, textType, timestampType),
		sig("timezone", timestampType, intervalType, instantType), sig("timezone", instantType, intervalType, timestampType),
	},
	"isfinite":         {sig("isfinite", value.BoolType, instantType), sig("isfinite", value.BoolType, intervalType)},
	"justify_days":     {sig("justify_days", intervalType, intervalType)},
	"justify_hours":    {sig("justify_hours", intervalType, intervalType)},
	"justify_interval": {sig("justify_interval", intervalType, intervalType)},
	"make_date":        {sig("make_timestamp", dateType, anyInt, anyInt, anyInt)},
	"make_time":        {sig("make_time", timeType, anyInt, anyInt, floatType)},
	"make_timestamp":   {sig("make_timestamp", timestampType, anyInt, anyInt, anyInt, anyInt, anyInt, floatType)},
	"make_timestamptz": optional(sig("make_timestamp", instantType, anyInt, anyInt, anyInt, anyInt, anyInt, floatType, textType)),
	"make_interval":    {sig("make_interval", intervalType, anyInt, anyInt, anyInt, anyInt, anyInt, anyInt, floatType)},
	"to_date":          {sig("to_timestamp", dateType, textType, textType)},
	"to_timestamp":     {sig("to_timestamp", instantType, textType, textType), sig("from_epoch", instantType, floatType)},
	"to_char": {
		sig("to_char", textType, instantType, textType), sig("to_char", textType, timestampType, textType),
		sig("to_char", textType, intervalType, textType),
		sig("number_to_char", textType, anyInt, textType), sig("number_to_char", textType, decimalType, textType),
		sig("number_to_char", textType, floatType, textType),
	},
}

// mysqlCalls are the functions of the mysql dialect that signatures can describe.
var mysqlCalls = kernel.MergeTables(commonCalls, mysqlTimeCalls, map[string][]signature{
	"substr":          mysqlSubstr,
	"substring":       mysqlSubstr,
	"mid":             mysqlSubstr,
	"left":            {sig("mysql_left", textType, textType, anyInt)},
	"right":           {sig("mysql_right", textType, textType, anyInt)},
	"btrim":           {sig("btrim", textType, textType)},
	"ltrim":           {sig("ltrim", textType, textType)},
	"rtrim":           {sig("rtrim", textType, textType)},
	"trim_both":       {sig("trim_both", textType, textType, textType)},
	"trim_leading":    {sig("trim_leading", textType, textType, textType)},
	"trim_trailing":   {sig("trim_trailing", textType, textType, textType)},
	"lpad":            optional(sig("mysql_lpad", textType, textType, anyInt, textType)),
	"rpad":            optional(sig("mysql_rpad", textType, textType, anyInt, textType)),
	"substring_index": {sig("substring_index", textType, textType, textType, anyInt)},
	"exp":             {sig("exp", floatType, floatType)},
	"power":           powers[:1],
	"pow":             powers[:1],
	"insert":          {sig("insert", textType, textType, anyInt, anyInt, textType)},
	"degrees":         {sig("mysql_degrees", floatType, floatType)},
	"cot":             {sig("mysql_cot", floatType, floatType)},
	"quote":           {sig("mysql_quote", textType, textType)},
})

var mysqlSubstr = optional(sig("mysql_substr", textType, textType, anyInt, anyInt))

var mysqlTimeCalls = map[string][]signature{
	"datediff":    {sig("difference", value.Int8Type, dateType, dateType)},
	"date_format": {sig("date_format", textType, timestampType, textType)},
	"last_day":    {sig("last_day", dateType, dateType)},
	"week":        optional(sig("mysql_week", value.Int8Type, dateType, anyInt)),
	"yearweek":    optional(sig("mysql_yearweek", value.Int8Type, dateType, anyInt)),
	"makedate":    {sig("makedate", dateType, anyInt, anyInt)},
	"from_days":   {sig("from_days", dateType, anyInt)},
	"period_add":  {sig("period_add", value.Int8Type, anyInt, anyInt)},
	"period_diff": {sig("period_diff", value.Int8Type, anyInt, anyInt)},
}
