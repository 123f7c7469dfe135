package judged

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/testdb"
)

var (
	pgNumbers = list(`NULL; '3'; 0; -1; 7; 2147483647; (-32768)::int2; '-9223372036854775808'::int8; 5000000000; 2.50; -0.5; 0.000123; ` +
		`99999999999999999999.995; 9223372036854775.807; 'NaN'::numeric; '-inf'::numeric; 0.7::real; 2.5::float8; 1e308::float8; 'NaN'::float8`)
	pgSmall = list(`NULL; 0; 1; -1; 2; -3; 10`)
	pgTexts = list(`NULL; ''::text; 'Zed'; 'ant'::text; '  é日本 '::text; 'x,y,,z'::varchar(9); ','; 'ab'::char(4)`)
	pgTimes = list(`NULL; 3; 1.5; date '2024-01-31'; date '0044-03-15 BC'; date 'infinity'; timestamp '2024-02-29 23:59:59.999999'; ` +
		`timestamp '1969-12-31 12:00:00.5'; timestamptz '2021-01-03 01:00+05:30'; timestamptz '-infinity'; time '23:30:01.25'; ` +
		`interval '1 mon'; interval '30 days'; interval '-1 year 2 days -03:04:05.6'; '2024-01-31'; '1 day'`)
	pgInputs = list(`' 12 '; '1.5'; '-.5e2'; '1e-7'; '1e400'; '32768'; '1_0'; '--1'; 'nan'; 'Infinity'; 'yes'; 'of'; 'o'; '\x00fF'; 'x\\\101'; '\9'; ` +
		`'{A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11}'; '{"k": [1]}'; '2023-02-29'; '2024-1-5'; '20240105'; '2024-01-05T10:20:30.1234567Z'; ` +
		`'2024-01-05 24:00:00-0330'; '0001-01-01 00:00:00+01 BC'; '10:20'; 'epoch'; '1.5 years 2.5 mons'; '@ 1.7 weeks 3 min ago'; ` +
		`'P1Y2M3DT4H5M6.5S'; '1-2 3 4:05:06'; '-1 days +02:00'; '1 day 1 day'; '3000000000 days'; true; '\x41'::bytea; 1e15::float8; ` +
		`1234567::real; 0.0001::real; 1e-5::float8; 0.1::float8 + 0.2; 3.5::float8; 1e3; 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid`)
)

// postgres is the judge of its dialect. It excuses the errors that match mayAnswer and mayRefuse.
func postgres(t *testing.T, mayAnswer, mayRefuse string) judge {
	db := testdb.Postgres(t)
	db.DB.SetMaxOpenConns(1)
	db.Exec(t, "SET TimeZone = 'UTC'")
	j := judge{dialect: syntax.Postgres, db: db.DB, mayAnswer: regexp.MustCompile(mayAnswer), mayRefuse: regexp.MustCompile(mayRefuse)}
	j.newer = testdb.PostgresMajor(t, db) > 15
	return j
}

var (
	allowedSince15 = regexp.MustCompile(`cannot cast jsonb null|cannot subtract infinite|unit "week" is not supported for type interval|` +
		`"1_0"|type bytea to (smallint|integer|bigint)|type (smallint|integer|bigint) to bytea|type interval: "-?[Ii]nfinity"`)
	answeredOtherwiseSince15 = regexp.MustCompile(`^(NUMERIC power\(|FLOAT8 date_part\(\('quarter'\), \(interval '-)`)
)

// changedSince15 excuses the differences that docs/reference/functions.md lists.
func changedSince15(text string, ours, theirs outcome) bool {
	if ours.err != nil {
		return allowedSince15.MatchString(ours.err.Error())
	}
	return theirs.err == nil && ours.typ == theirs.typ && answeredOtherwiseSince15.MatchString(ours.typ+" "+text)
}

func TestPostgresJudges(t *testing.T) {
	j := postgres(t,
		`not unique: unknown / unknown|cannot cast type (smallint|bigint|boolean)|type time: "2024-01-05T`,
		`of this size is not supported|unit "(dow|isodow|doy|isoyear|epoch|bogus)" is not supported for type timestamptz|type time: ".* BC"|type interval: "\\`)
	t.Run("numbers", func(t *testing.T) {
		j.cross(t, `a + b;a - b;a * b;a / b;a % b;a = b;a < b;a >= b;a IS DISTINCT FROM b;coalesce(a, b);nullif(a, b);greatest(a, b);`+
			`a IN (b);a IN (7, 0.7);a NOT IN (b, 7, 1, 2, 3);CASE WHEN a > 0 THEN a ELSE b END`, pgNumbers, pgNumbers)
		j.cross(t, `a & b;a | b;a # b;a << b;a >> b;round(a, b);trunc(a, b);power(a, b);div(a, b)`, pgNumbers[1:], append(list(`33`), pgSmall...))
		j.cross(t, `-a;~a;abs(a);sign(a);round(a);trunc(a);floor(a);ceil(a);sqrt(a);exp(a);ln(a);log(a);a ^ 0.5;scale(a);a BETWEEN -1 AND 2.5`,
			slices.Concat(pgNumbers[2:], list(`1.05; 1000.0; 1000; 0.95; 1.0; 42.123456789`)))
	})
	t.Run("logic", func(t *testing.T) {
		truths := list(`true; false; NULL; NULL::bool; 't'`)
		j.cross(t, `a AND b OR c;NOT a OR b AND c;(a < b) IS NOT TRUE;a IS FALSE;a IN (b, c);CASE WHEN a THEN 1 WHEN b THEN 2 END`, truths, truths, truths)
	})
	t.Run("text", func(t *testing.T) {
		j.cross(t, `a < b;a = b;a || b;concat(a, b, 1.0, true);concat_ws(a, b, NULL, 'x');btrim(a, b);ltrim(a, b);rtrim(a, b);strpos(a, b);`+
			`starts_with(a, b);replace(a, b, '<>');lpad(a, 7, b);rpad(a, 7, b);split_part(a, b, 2);a IN (b, 'q', 'r', 's', 'ant')`, pgTexts, pgTexts)
		j.cross(t, `lower(a);upper(a);upper(a COLLATE "C");upper(a COLLATE "default");length(a);octet_length(a);reverse(a);trim(a);ascii(a);a || 1.50;true || a`, pgTexts)
		j.cross(t, `substr(a, b);substr(a, b, 3);substr(a, 2, b);left(a, b);right(a, b);lpad(a, b);repeat(a, b);split_part(a, ',', b)`, pgTexts, pgSmall)
		j.cross(t, `a LIKE b;a ILIKE b;a COLLATE "C" ILIKE b;a LIKE b ESCAPE '!';a NOT LIKE b ESCAPE ''`,
			list(`NULL; ''::text; '5%'::text; '5\z'::text; 'É_x'::text; 'xyXyz'::text`),
			list(`NULL; ''; '%'; '_'; '5\%'; '5!%'::text; '5\z'; '%\\%'; '_\__'; 'é%'; '%y%z'; '%XY_'; '%yz'; '%X%'; 'xy%'`))
	})
	t.Run("time", func(t *testing.T) {
		j.cross(t, `a + b;a - b;a * b;a / b;a < b;a = b`, pgTimes[1:], pgTimes)
		j.cross(t, `extract(epoch FROM a);-a`, pgTimes[3:14])
		units := list(`'microseconds'; 'milliseconds'; 'second'; 'minute'; 'HOUR'; 'day'; 'dow'; 'isodow'; 'doy'; 'week'; 'month'; 'quarter'; ` +
			`'year'; 'isoyear'; 'decade'; 'century'; 'millennium'; 'epoch'; 'bogus'`)
		j.cross(t, `date_part(a, b)`, units, pgTimes[3:14])
		j.cross(t, `date_trunc(a, b)`, units, pgTimes[3:10])
		j.cross(t, `extract(second FROM a);extract(year FROM a);extract(hour FROM a)`, pgTimes[3:14])
	})
	t.Run("casts", func(t *testing.T) {
		j.cross(t, `a::bool;a::int2;a::int;a::int8;a::real;a::float8;a::numeric;a::numeric(5,2);a::numeric(3);a::text;a::varchar(3);a::char(5);`+
			`a::bytea;a::uuid;a::json;a::date;a::time;a::time(1);a::timestamp;a::timestamp(0);a::timestamptz;a::interval`,
			slices.Concat(pgNumbers, pgTexts, pgTimes, pgInputs))
	})
	t.Run("arguments", func(t *testing.T) {
		j.mayAnswer = regexp.MustCompile(`^$`)
		j.crossArguments(t, `7 / $1;2.50 * $1;0.7::real = $1;'2'::text = $1;$1::int2;coalesce($1, 1.5);'ab'::char(3) = $1;left('xyz', $1)`,
			nil, int64(2), int64(70000), 2.0, 0.7, "2", "ab ", []byte("2"))
		j.crossArguments(t, `$1::date;$1::timestamp;$1::timestamptz;$1::time;$1::text;date '2024-03-01' = $1;timestamp '2024-03-01' - $1`,
			time.Date(2024, 3, 1, 1, 2, 3, 456789000, time.FixedZone("", 5*3600+1800)), "2024-03-01 10:00+02")
		j.crossArguments(t, `'\x5c78'::bytea = $1;true = $1`, `\x`, []byte(`\x`), "t")
	})
}
