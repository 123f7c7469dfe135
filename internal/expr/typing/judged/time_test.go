package judged

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr/kernel"
)

var (
	pgMoments = list(`date '2024-01-31'; timestamp '2024-02-29 23:59:59.999999'; timestamp '1969-12-31 12:00:00.5'; timestamptz '2021-01-03 01:00+05:30'; ` +
		`timestamp '2023-03-12 00:07:03.012'; date '0044-03-15 BC'; timestamptz '-infinity'; NULL::date`)
	pgSpans = list(`interval '0'; interval '1 mon -1 hour'; interval '-35 days 50:00:01.5'; interval '1234 years 7 mons 65 days -49:30:00'; interval '-1 mon 1 day'; ` +
		`interval '-14 mons -1 day 00:00:01'; interval '1 day 27:05:06.789'; time '13:04:05'`)
)

func TestPostgresJudgesCalendars(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	j.refusing(`infinite`).cross(t, `age(a, b)`, pgMoments, pgMoments)
	j.cross(t, `isfinite(a);date_bin('15 min', a, '2001-01-01 00:01');date_bin('7 days', a, date '2030-01-01')`, pgMoments)
	j.cross(t, `justify_days(a);justify_hours(a);justify_interval(a)`, pgSpans)
	j.cross(t, `date_trunc(a, b)`, j.quoted(list(`milliseconds; minute; hour; day; week; month; quarter; year; decade; century; dow`)...), pgSpans)
	j.cross(t, `make_date(a, b, 29);make_date(2024, a, b);make_time(a, b, 0.5);make_time(23, a, b);make_timestamp(2024, 2, a, b, 0, 0);make_timestamptz(a, 1, 1, 1, b, 59.9999999);`+
		`make_interval(a, b);make_interval(days => a, secs => b * 1.5);make_interval(1, weeks := a, mins => b)`, list(`NULL; 0; -1; 2; 24; 60; 2024`), list(`0; -1; 2; 30; 60`))
	j.cross(t, `to_timestamp(a)`, list(`0; 1700000000; 1700000000.1234565; -1.5::float8; 'inf'::float8; '-inf'::float8; 'NaN'::float8; 1e18`))

	changes := j.quoted(list(`2024-03-10 02:30; 2024-03-10 03:00; 2024-03-10 07:00; 2024-11-03 01:30; 2024-11-03 05:30; 2024-11-03 06:30; 2024-03-31 02:00; ` +
		`2024-10-27 02:00; 2024-10-27 03:00; 2018-11-04 12:00; 1800-01-01; 2100-07-01; infinity`)...)
	zones := j.quoted(list(`UTC; gmt; America/New_York; Europe/Paris; Asia/Kathmandu; America/Sao_Paulo; Etc/GMT+5`)...)
	j.cross(t, `a::timestamp AT TIME ZONE b;a::timestamptz AT TIME ZONE b;a::date AT TIME ZONE b;date_trunc('day', a::timestamptz, b);date_trunc('hour', a::timestamptz, b)`, changes, zones)
	j.cross(t, `a AT TIME ZONE interval '-05:30'`, pgMoments)
}

func TestPostgresJudgesTemplates(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	j.cross(t, `to_char(a, b)`, pgMoments, j.quoted("", `YYYY-MM-DD"T"HH24:MI:SS.MS"Z"`, `yyyy yyy yy y IYYY IYY IY I IW ID WW W D DDD Q`, `HH12 HH hh24 AM pm US FF1 FF4 SSSS`,
		`Month MONTH month Mon MON Day DAY Dy dy|`, `FMMonth FMDD, FMDay FMHH12:MI FMMS FMYY`, `DDth FMDDTH MMth Monthth`, `TZ tz OF TZH:TZM FMOF`, `"Q\"Y" \"x\ é "open`, `Hello mOn`))
	j.refusing(`of the interval .*-`).cross(t, `to_char(a, 'DD HH24:MI:SS.MS');to_char(a, 'FMHH12 AM')`, pgSpans)
	j.refusing(`to_char of the (numeric NaN|real)`).cross(t, `to_char(a, b)`,
		list(`0; 7; -12; 1234567; 0.5; -0.004; 0.05; 999.995; -1234.50; 2.5::float8; -0.001::float8; 0.7::real; 'NaN'::numeric`),
		j.quoted(list(`9; 999; 000; 0999; 990; FM999; FM000; 9.99; 990.00; FM999.99; FM990.09; FM9.00; 9,999.9; FM9G999G990D00; 0,000; $9,999.99; FM$999,999.00; FM990.0%; 9,9,99`)...))
	inputs := j.quoted("", "2024-03-05", " 2024/3/5  7:08:09.12 pm", "20240305", "20240305 1708", "05 mar 2024", "March 5, 99", "2024-02-30", "2024-13-01",
		"2024-03-05T17:08:09-03:30", "2024-03-05 17:08:09 -03", "2024-03-05 24:00", "24-3", "Tue, 5 Mar 2024 12:00 AM", "2024 - 03 - 05", "x")
	j.refusing(`invalid value for (MM|DD|HH24|YY) `).cross(t, `to_timestamp(a, b);to_date(a, b)`, inputs, j.quoted(list(`YYYY-MM-DD; YYYY-MM-DD HH24:MI:SS.US; YYYY-MM-DD HH:MI:SS.MS AM; YYYYMMDD; YYYYMMDD HH24MI; `+
		`DD Mon YYYY; Month DD, YY; YYYY-MM-DD"T"HH24:MI:SSTZH:TZM; YYYY-MM-DD HH24:MI:SS TZH; YY-MM; Dy, DD Mon YYYY HH12:MI AM`)...))
}

func TestMariaDBJudgesCalendars(t *testing.T) {
	j := mariaDB(t).refusing(`^$`)
	moments := slices.Concat(myTimes, list(`'2023-02-28 23:59:59'; '2024-03-31 09:59:59'; '1969-12-31'; '2040-12-31'; CAST('2024-01-31 10:00:00.12' AS DATETIME(3))`))
	j.cross(t, `timestampdiff(MICROSECOND, a, b);timestampdiff(HOUR, a, b);timestampdiff(WEEK, a, b);timestampdiff(MONTH, a, b);timestampdiff(SQL_TSI_YEAR, a, b)`, moments, moments)
	j.cross(t, `last_day(a);monthname(a);dayname(a);to_days(a);unix_timestamp(a);concat(timestamp(a));concat(timestampadd(QUARTER, 1, a));extract(year_month FROM a);`+
		`extract(week FROM a);concat(convert_tz(a, '+00:00', '-05:30'));concat(convert_tz(a, '+13:00', '+2:00'));convert_tz(a, '', '+2:00');concat(a);concat(a + INTERVAL 1 SECOND);date_format(a, '%D %z')`, moments)
	j.cross(t, `concat(time(a));time_to_sec(a)`, list(`NULL; '10:00:01.50'; TIME '-30:20:10'; '2024-01-31 10:00:00'; DATE '2024-01-31'; TIMESTAMP '2024-02-29 23:59:59'`))
	j.refusing(`time out of range`).cross(t, `concat(timediff(a, b))`, moments[3:4], slices.Concat(moments[3:4], moments[5:8], moments[10:]))
	j.cross(t, `concat(timediff(a, b))`, list(`TIME '-30:20:10'; TIME '10:00:01'`), list(`TIME '11:00:00'; '09:30:00.5'`))
	j.refusing(`time out of range`).cross(t, `concat(from_unixtime(a));from_unixtime(a, '%Y %T.%f');concat(sec_to_time(a))`, list(`NULL; 0; -1; 86399; 1.50; -0.5; 2.5e0; '12'; 1700000000.1234567; 2147483647; 2147483648`))
	j.cross(t, `makedate(a, b);from_days(700000 + a + b)`, list(`NULL; -1; 24; 99; 2024; 9999`), list(`0; 1; 60; 366`))
	j.cross(t, `week(concat(a, b));weekofyear(concat(a, b));yearweek(concat(a, b));date_format(concat(a, b), '%U %u %V %v %X %x');`+
		`concat_ws(' ', week(concat(a, b), 1), week(concat(a, b), 2), week(concat(a, b), 3), week(concat(a, b), 4), week(concat(a, b), 5), week(concat(a, b), 6), yearweek(concat(a, b), 7))`,
		list(`2012; 2015; 2016; 2017; 2018; 2019; 2020; 2021`), j.quoted("-01-01", "-01-04", "-01-07", "-12-29", "-12-31"))
	j.cross(t, `concat(a + INTERVAL b SECOND);concat(a - INTERVAL b MICROSECOND)`, myTimes[1:4], list(`1; 1.50; 2.5e0; '12'; '1.5'`))
	j.refusing(`INTERVAL`).cross(t, `concat(a + INTERVAL b YEAR_MONTH);concat(a - INTERVAL b DAY_SECOND);concat(a + INTERVAL b HOUR_MINUTE)`, myTimes[:4], list(`'1-2'; '-1:30'; 5; '1 2:3:4'; 1.5; NULL`))
	j.refusing(`value out of range`).cross(t, `nullif(regexp_replace(concat(str_to_date(a, b)), '.*-00.*', ''), '')`,
		j.quoted("", "2024-03-05", " 24-3-5  7:08:09.12 pm", "20240305", "5th mar 2024", "Ju 5, 99", "Sept 5, 69", "2024-02-30", "2024-13-01", "2024-03-05T17:08:09Z", "12:08:09 AM", "2024-03", "Tue 5/3/2024"),
		j.quoted(list(`%Y-%m-%d; %Y-%c-%e %H:%i:%s; %y-%m-%d %h:%i:%S.%f %p; %Y%m%d; %D %b %Y; %M %d, %y; %Y-%m-%dT%TZ; %r; %H:%i; %a %d/%m/%Y`)...))
}

const randomTemplateCount = 300

// scrambled makes a template, and text that mostly fits it. Each piece is a
// field, a colon, and what may stand for it, divided by bars.
func scrambled(r *rand.Rand, pieces []string) (template, text string) {
	separators := []string{"", "", " ", " ", "-", "-", "/", ":", "  ", ", ", " - ", "x"}
	for _, i := range r.Perm(len(pieces))[:1+r.IntN(5)] {
		field, readings, _ := strings.Cut(pieces[i], ":")
		choices, separator := strings.Split(readings, "|"), separators[r.IntN(len(separators))]
		template, text = template+field+separator, text+choices[r.IntN(len(choices))]
		if r.IntN(5) == 0 {
			separator = separators[r.IntN(len(separators))]
		}
		text += separator
	}
	return template, text
}

func (j judge) tryScrambled(t *testing.T, prefix, prefixText, pieces string, calls ...string) {
	r, answered := rand.New(rand.NewPCG(5, 6)), 0
	for range randomTemplateCount {
		template, text := scrambled(r, list(pieces))
		quoted := j.quoted(prefixText+text, prefix+template)
		for _, call := range calls {
			call = strings.NewReplacer("TEXT", quoted[0], "TEMPLATE", quoted[1]).Replace(call)
			ours, theirs := j.compute(t, parseExpr(t, j.dialect, call), nil, nil, false), j.ask(call)
			answered += kernel.OneIf(ours.err == nil)
			if !j.agree(ours, theirs, call) {
				t.Errorf("%s\n\tours   %s\n\ttheirs %s", call, ours, theirs)
			}
		}
	}
	if answered < randomTemplateCount*len(calls)/3 {
		t.Errorf("only %d calls have an answer", answered)
	}
}

// Without a year, PostgreSQL takes 31 November for 1 December. We refuse it.
func TestPostgresJudgesRandomTemplates(t *testing.T) {
	postgres(t, `^$`, `is not supported|invalid value for|out of range: .*11.*31|out of range: .*31.*11`).tryScrambled(t, "", "",
		`YYYY:2024|24|0|12345; yy:24|7|1999; MM:03|3|0|13; FMMM:3|11; Mon:mar|March; MONTH:may|Sep; DD:05|5|31|123; Dy:tue|x; HH24:17|0|24; HH:12|07|0; `+
			`MI:08|8|60; SS:09|59; MS:5|012|1234; US:5|000123; AM:pm|AM|p; TZH:+03|-3|03; TZM:30|5; "at":at|a|`,
		`to_timestamp(TEXT, TEMPLATE)`, `to_char(timestamptz '2024-03-05 17:08:09.012', TEMPLATE)`)
}

func TestMariaDBJudgesRandomTemplates(t *testing.T) {
	mariaDB(t).refusing(`value out of range|two hours`).tryScrambled(t, "%Y-%m-%d ", "2024-01-02 ",
		`%Y:2024|24|0|999; %y:24|7|1999; %m:03|3|13|+3; %b:mar|March|m; %M:may|Sep|ju; %d:05|5|32|-1; %D:5th|5; %a:tue|x|t; %W:Friday|fr; %H:17|0|24; %h:12|07|0; `+
			`%i:08|8|60; %s:09|59; %f:5|012|1234567; %p:pm|AM|p; %T:1:2:3|10:20|25:00:00; %r:1:2:3 pm|12:00:00AM|1:2:3`,
		`concat(str_to_date(TEXT, TEMPLATE))`)
}
