package judged

import (
	"testing"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

func TestPostgresJudgesTypedDates(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	days := j.quoted(list(`Jan 5, 2024; 5 January 2024; 2024-Jan-05; 05-FEB-2024; Sept-5-2024; 2024 mar 10; Sunday, March 10, 2024; Tue 5 Nov 2024; 2024-11-03; ` +
		`2024/3/31; 2024.03.31; Feb 30 2024; Jan 5; 5/Jan/2024; Mon 2024-01-01; Jan Feb 2024`)...)
	times := j.quoted("", " 2:30", " at 1:30 am", ", 12:00:01.25AM", " 12:59 pm", " 13:00 pm", " 0:10 PM", " 24:00", " 10:00 EST", " 10:00pdt", " 1:30 America/New_York",
		" 2:30 europe/paris", " 10:00 pm +05:30", " 10:00-0330", " 10:00 +16", " UTC", " 10:00 BC", " 10:00 11:00", " 10:00 CET CET", " 10:61", " Asia/Tokyo")
	j.refusing(`Mon 2024-01-01`).cross(t, `(a || b)::timestamptz;(a || b)::timestamp;(a || b)::date`, days, times)
	j.cross(t, `a::timestamptz;a::date;timestamp '2024-01-05' < a;date(a::text)`, j.quoted("Fri Jan 5 10:00:00 2024", "Fri Jan 5 10:00:00 PST 2024", "10:00 5 Jan 2024",
		"2024-01-05T10:00 pm", "Fri, 05 Jan 2024 10:00:00 GMT", "now today", "today Jan 5 2024", "Jan 5 0000", "x", "Jan 5 2024 10:00 Nowhere/Town"))
	j.cross(t, `a::time;a::text::time`, j.quoted("4:05 PM", "12:00am", "04:05:06.789 pm PST", "2024-01-05 4:05 pm", "13:00 PM", "today", "Jan 5 2024", "4 pm", "4:05 Europe/Paris"))
	j.refusing(`depends on DateStyle|write its zone`).cross(t, `a::timestamptz`, j.quoted("1/2/2024", "13/1/2024", "01-02-03", "Jan 5 24", "2024-01-05 10:00 MSK", "Jan 5 2024"))
	j.crossArguments(t, `$1::timestamptz;date '2024-01-05' = $1`, "Jan 5, 2024", "5 Jan 2024 3:00 pm EST", "Jan 32 2024")
	abbreviations := j.quoted(list(`HST; AKST; PST; AKDT; MST; PDT; CST; MDT; EST; CDT; COT; PET; AST; EDT; NST; ADT; BRT; NDT; BRST; z; ZULU; UT; UCT; WET; BST; ` +
		`CET; MET; MEZ; WAT; CEST; MEST; MESZ; EET; IST; SAST; EAT; EEST; IDT; PKT; ICT; AWST; HKT; MYT; PHT; JST; KST; ACST; AEST; ACDT; AEDT; NZST; nzdt`)...)
	j.cross(t, `timestamp '2024-07-01' AT TIME ZONE a;date_trunc('day', timestamptz '2024-07-01', a)`, abbreviations)
	j.cross(t, `make_timestamptz(2024, 3, 10, 2, 30, 0.5, a)`, j.quoted("America/New_York", "EST", "+02", "-03:30", "utc", "nowhere"))
}

func TestWordsForTodayFollowTheRun(t *testing.T) {
	tokyo, err := zone.Named("Asia/Tokyo")
	if err != nil {
		t.Fatal(err)
	}
	env := &expr.Env{Now: time.Date(2024, 2, 29, 20, 30, 0, 0, time.UTC), Zone: kernel.InZone{Zone: tokyo}}
	for text, want := range map[string]string{
		`'now'::timestamptz`: "2024-02-29 20:30:00+00", `' NOW '::timestamp`: "2024-03-01 05:30:00", `time 'now'`: "05:30:00",
		`'today'::date`: "2024-03-01", `'yesterday'::text::date`: "2024-02-29", `'tomorrow 1:00 pm'::timestamptz`: "2024-03-02 04:00:00+00",
		`timestamptz '10:00 today UTC'`: "2024-03-01 10:00:00+00", `date '2024-03-01' = 'today'`: "true", `current_time::text`: "05:30:00+09",
	} {
		e := binder{Builder: typing.Builder{Dialect: syntax.Postgres}}.must(t, text)
		if got, err := e.Constant(env); err != nil || got.String() != want || !e.ReadsClock() {
			t.Errorf("%s is %s, %v, and reads the clock: %t; want %s", text, got, err, e.ReadsClock(), want)
		}
	}
	// MySQL has no such words.
	for _, text := range []string{`CAST('today' AS DATE)`, `CAST('Jan 5 2024' AS DATETIME)`, `date(?)`, `DATE '2024-01-05' = ?`, `CAST(? AS TIME)`} {
		e, err := binder{Builder: typing.Builder{Dialect: syntax.MySQL}, args: []value.Type{value.TextType}}.settled(parseExpr(t, syntax.MySQL, text))
		if err == nil {
			_, err = e.Constant(&expr.Env{Now: env.Now, Args: []value.Value{value.OfText("now")}})
		}
		if err == nil {
			t.Errorf("%s has a value", text)
		}
	}
}

func TestPostgresJudgesTypedIntervals(t *testing.T) {
	j := postgres(t, `overlaps.* is not unique`, `^$`)
	spans := j.quoted(list(`1 month - 1 day; - 1 year + 2 days - 03:00; 1 day, 2 hours; 1; -1.5; 1 2; -1 -2.5; 1-2; -1-2; 1:30; -1:30; 70:30; 1:30.5; 1 2:03; 1 2:03:04.5678; ` +
		`1 year 2 mons 3 days 04:05:06.75; -14 mons -3 days -04:05:06.75; 1 day 5; 1 hour 5 ago; P1Y2M3DT4H; 1 - day; 1 2 hours`)...)
	j.refusing(`write its units|"1 2 hours"|"1 day 5 |0:1:30.5|"1:30.5"|"1 hour 5 ago"`).cross(t, `a::interval;a::text::interval;a::interval year;a::interval month;a::interval day;a::interval hour;a::interval minute;a::interval second;`+
		`a::interval year to month;a::interval day to hour;a::interval day to minute;a::interval day to second(1);a::interval hour to minute;`+
		`a::interval hour to second;a::interval minute to second;a::interval(0);a::text::interval day;a::interval::interval hour`, spans)
	j.cross(t, `interval '1.5' day + a;interval '1-2' year to month + a;interval '5' hour to minute + a;interval '1.25' second(1) + a;interval '7' day + a`, pgSpans[:2])
	ends := list(`NULL::date; date '2024-01-01'; date '2024-01-02'; timestamp '2024-01-03'`)
	j.cross(t, `(a, b) OVERLAPS (c, date '2024-01-02');(c, NULL) OVERLAPS (a, b);(a, interval '1 day') OVERLAPS (b, c);(a, b) OVERLAPS (c, interval '-1 day');`+
		`(a, '2024-01-02') OVERLAPS (b, c)`, ends, ends, ends)
	j.cross(t, `(a, b) OVERLAPS (time '10:00', interval '15 hours')`, list(`time '9:00'; time '0:30'; '11:00'`), list(`time '10:00'; interval '20 minutes'`))
	j.cross(t, `date_part(a, b);date_trunc(a, b)`, j.quoted(list(`us; msec; s; m; mins; hr; d; w; mon; qtr; yrs; dec; c; mil`)...), pgMoments[1:2])
}

func TestPostgresJudgesNumberTemplates(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	templates := j.quoted(append(list(`S999; 999S; S990.99; 9.9S; FMS9999.99; FM999.99S; FM9990.00S; 999MI; MI999; FM999MI; PL999; 999PL; FM9.9PL; SG999; 9SG99; 999PR; FM999.9PR; 0999.9PR; `+
		`999th; FM99TH; 9.9th; .99; FM.99; .00; 999.; FM999.; 9 9 9; "n="FM990.0" %"; FM999,999.90; 9G999D99; 90.9; 099,9; B999; RN; FMrn; x; S; 9.9.9; S9MI; 9PR9; 99.99999999999999999; `+
		`FM9999999999999999.99; $9,999.99; 9999999; \"9\"; FM0.0999`), "")...)
	j.cross(t, `to_char(a, b)`, list(`0; 1; -12; 113; 1234567; 0.5; -0.004; -0.10; 99.995; -1234.50; 2.5::float8; -0.001::float8; 1e15::float8; 0.7::real; 'NaN'::numeric; '-inf'::float8`), templates)
	j.refusing(`RN in`).cross(t, `to_number(a, b)`, j.quoted("", "0", "12", "-12", "12-", "+1.5", " 1,234.567", "$1,234.50", "<12>", "1 2 3", ".5", "12.", "x", "é12", "12th", "1.5-", "  -  7", "n=5.5 %", "-0.0"), templates)
}

func TestPostgresJudgesMoreDateTemplates(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	j.cross(t, `to_char(a, b)`, pgMoments, j.quoted(`CC FMCC J IDDD Y,YYY`, `RM rm FMRM|`, `AD bc A.D. b.c. A.M. p.m.`, `FXYYYY CCth`))
	j.cross(t, `to_char(a, b)`, pgSpans, j.quoted(`YYYY YYY YY Y MM DDD DD`, `HH24 HH12 MI SS SSSS AM`, `MS US FF1 FF5`, `FMYYYY FMMM FMHH24:FMMI DDth`))
	j.cross(t, `to_date(a, b)`, j.quoted("2024-01", "2021-53-7", "2020-10-3", "2024-366", "2023-366", "2024", "2024-0-0", "2024-2-9"), j.quoted("IYYY-IW", "IYYY-IW-ID", "YYYY-DDD", "YYYY-Q"))
}

func TestPostgresJudgesMoreMathematics(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	decimals := list(`NULL::numeric; 0.0; 1; 2; -6; 64; 0.5; 1.001; 12.60; 1e30; 'NaN'::numeric; 'Infinity'::numeric`)
	j.cross(t, `log(a, b);gcd(a::numeric, b);lcm(a, b::numeric)`, decimals, decimals)
	j.cross(t, `min_scale(a);@ a;|/ a;(||/ a)::real;width_bucket(a, ARRAY[0.5, 2, 64]);width_bucket(a, '{1,2}')`, decimals)
	j.cross(t, `factorial(a)`, list(`-1; 0; 5; 30`))
	j.cross(t, `width_bucket(date '2024-02-01', a)`, list(`ARRAY[date '2024-01-01', date '2024-02-01']; '{}'::date[]; ARRAY[NULL::date]`))
	j.cross(t, `cot(a);sinh(a);cosh(a);tanh(a);asinh(a);acosh(a);atanh(a);sind(a);cosd(a);tand(a);cotd(a);asind(a);acosd(a);atand(a);atan2d(a, -1)`,
		list(`0; 0.5; -0.5; 0.8; 1; -1; 30; 45; -60; 90; 135; 180; 270; 1000; 'inf'::float8; 'NaN'::float8`))
	j.cross(t, `concat(sind(30 * a), cosd(60 * a), tand(45 * a), asind(0.5 * a), acosd(0.5 * a), atand(a)) = concat(0.5 * a, 0.5, a, 30 * a, 90 - 30 * a, 45 * a)`, list(`1; -1`))
}

func TestPostgresJudgesMoreText(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	values := append(j.quoted("", "abc", "Abc", "a b", `a"b'\`, "user", "name", "between", "1a", "_a1", "é", "a$"), list(`NULL; 5; true; date '2024-01-05'; ARRAY[1, 2]; 'a'::char(3)`)...)
	j.cross(t, `quote_ident(a);quote_literal(a);quote_nullable(a);format('%8L|%1$s', a)`, values)
	j.refusing(`null values`).cross(t, `format('%I|%-8I', a, a)`, values)
	j.cross(t, `format(a, b, 'é', 3)`, j.quoted(`%*s|`, `%-*s|`, `%2$*1$s|%s`, `%*3$s|%s`, `%--4s|%04s`, `%3$s %s`, `%0$s`, `%`, `%-s%%`), list(`4; -4; NULL; '3'; 'x'`))
	texts := j.quoted("", "a1b22", " a  b ", "ABab", "é,è,", "a\nb")
	patterns := j.quoted("", `\d+`, `([a-z])(\d)?`, `\s*`, `\s+`, ",", "^", "$", `(\w+),(\w*)`, `^(\D+)(\d+)`, `([^,]+),(.*)$`)
	j.cross(t, `regexp_match(a, b);regexp_match(a, b, 'i');regexp_split_to_array(a, b);regexp_split_to_array(a, b, 'in')`, texts, patterns)
	binary := list(`''::bytea; '\x00ff5c41'::bytea; '\xc3a9'::bytea`)
	j.cross(t, `substring(a FROM b);substr(a, b, 2);substr(a, 2, b);get_byte(a, b)`, binary, list(`-1; 0; 2; 9`))
	j.cross(t, `convert_from(a, 'UTF8');encode(a, 'escape');decode(encode(a, 'escape'), 'escape');position('\x41'::bytea IN a);convert_to(a::text || 'é', 'utf-8')`, binary)
}

func TestMariaDBJudgesMoreScalars(t *testing.T) {
	j := mariaDB(t).refusing(`^$`)
	j.cross(t, `cot(a);quote(a);nvl2(a, 1, 2.5)`, list(`NULL; 0; 1; -2.5; '3'`))
	j.cross(t, `quote(a)`, j.quoted("", `a'b\c"`, "é\x1a\n"))
	periods := list(`NULL; 0; 1; 9912; 2401; 202403; 202413; -5`)
	j.cross(t, `period_diff(a, b)`, periods, periods)
	j.cross(t, `period_add(a, b)`, periods, list(`0; 11; -3`))
	j.cross(t, `concat(maketime(a, b, 5));concat(maketime(1, 2, b))`, list(`NULL; 0; -3; 100; 900`), list(`0; 59; 60; -1`))
	times := list(`TIME '-30:20:10'; CAST('13:00:01.5' AS TIME(1)); '9:30'; '00:00:01.25'`)
	j.cross(t, `time_format(a, '%H %k %h %l:%i:%s.%f %p %T %r %%H');time_format(a, '')`, append(times, `TIMESTAMP '2024-01-31 23:00:00'`))
	j.cross(t, `concat(addtime(a, b));concat(subtime(a, b))`, list(`TIMESTAMP '2024-01-31 23:00:00'; CAST('2024-03-01 00:00:00.125' AS DATETIME(3))`), times)
	j.cross(t, `concat(add_months(a, b))`, list(`DATE '2024-01-31'; TIMESTAMP '2024-02-29 10:00:00'; '2024-03-31'`), list(`NULL; 1; -13`))
}
