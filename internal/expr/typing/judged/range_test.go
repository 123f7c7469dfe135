package judged

import (
	"slices"
	"strings"
	"testing"
)

// castEach casts each item of a list of strings.
func castEach(typeName, items string) []string {
	out := []string{"NULL::" + typeName}
	for _, item := range list(items) {
		out = append(out, "'"+item+"'::"+typeName)
	}
	return out
}

func TestRanges(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	const tests = `a @> b;a <@ b;a && b;a << b;a >> b;a &< b;a &> b;a -|- b`
	// A multirange is cast, since lib/pq has no name for its type.
	const alike = `a = b;a < b;(a + b)::text;(a * b)::text;(a - b)::text`
	const readers = `lower(a);upper(a);isempty(a);lower_inc(a);upper_inc(a);lower_inf(a);upper_inf(a);a::text;to_json(a)`
	numbers := castEach("numrange", `empty; (,); [1,2); [1.0,2.00]; (1,2); (2,3]; [2,2]; (,1]; [-0.5,); [-Infinity,NaN]`)
	dates := castEach("daterange", `(,); [2024-01-01,2024-01-31]; (2024-01-31,infinity); [2024-01-15,infinity]; (-infinity,2024-01-01); [0044-03-15 BC,)`)
	sets := castEach("nummultirange", `{}; {(,)}; {[1,2)}; {[1,2),(2,3]}; {(,0],[2,2],[5,)}; {[0,1),[3,4)}; {[1.5,6]}`)

	j.cross(t, tests+";"+alike+";range_merge(a, b)", numbers, numbers)
	literals := list(`NULL; 'empty'; '[1,2)'; '[1.0,2.00]'; '(2,3]'; '(,0)'`)
	j.cross(t, `nummultirange(a, b)::text;nummultirange(a::numrange)::text`, literals, literals)
	j.cross(t, tests+";"+alike, dates, dates)
	j.cross(t, tests+";"+alike, sets, sets)
	j.cross(t, tests, sets, numbers)
	j.cross(t, tests, numbers, sets)
	j.cross(t, readers+";multirange(a)::text", slices.Concat(numbers, dates))
	j.cross(t, readers+";range_merge(a)", sets)
	j.cross(t, `a @> b;b <@ a`, slices.Concat(numbers, sets), list(`NULL::numeric; 1.0; 2.0; 2.5; -7.0; 'NaN'::numeric; '[1,2]'; '{[1,2]}'; '2'`))
	j.cross(t, `a @> b`, dates, list(`date '2024-01-31'; date '2024-02-01'; date 'infinity'; date '-infinity'; timestamp '2024-01-20'`))

	brackets := list(`'[)'; '[]'; '(]'; '()'; '[['; NULL`)
	integers := list(`NULL; 1; 2; '3'; 2147483647`)
	j.cross(t, `int4range(a, b, c);int8range(a, b, c);numrange(a, b, c)`, integers, integers, brackets)
	times := list(`NULL; date '2024-01-31'; timestamp '2024-02-29 23:59:59.5'; timestamptz '2024-03-01 01:00+05:30'; 'infinity'`)
	j.cross(t, `daterange(a, b, '(]');tsrange(a, b);tstzrange(a, b, '[]')`, times, times)
	j.cross(t, `a::int4range;a::numrange;a::daterange;a::tsrange;a::tstzrange;a::int8multirange::text;a::text::int8range`, j.quoted(
		``, ` EMPTY `, `emptyx`, ` [ 1 , 3 ] `, `("1","\3")`, `[1,1)`, `(1,2)`, `[3,1]`, `[,]`, `[1,2`, `[1,2,3]`, `[1]`, `["",1]`, `[1,2)x`, `[1.5,2]`,
		`[1,2147483647]`, `[2024-01-01 10:00+02,"2024-01-02 11:00")`, `{}`, ` { empty , [1,2] , (2,5), (,-3) } `, `{[1,2),}`, `{,}`, `{[1,2)`, `{[1,2) [3,4)}`))
	j.crossArguments(t, `$1::int4range;int4range(1, 5) @> $1;int4range(1, 5) @> $1::int;int4range($1, 9)`, nil, int64(2), "[2,3]", []byte("empty"))
}

func TestNetworks(t *testing.T) {
	j := postgres(t, `^$`, `abbrev\(cidr\)|in hexadecimal`)
	addresses := slices.Concat(
		castEach("inet", `10.1.2.3; 10.1.2.3/8; 10.0.0.1/9; 10.128.0.0/9; 9.255.255.255/0; ::1; ::ffff:10.1.2.3/100; 2001:db8::1/33; ::1.2.3.4`),
		castEach("cidr", `10/8; 10.1.2.3; 10.1.2/23; ::/0; 2001:db8::/32`))
	j.cross(t, `a = b;a < b;a << b;a <<= b;a >> b;a >>= b;a && b;inet_merge(a, b);inet_same_family(a, b);coalesce(a, b)`,
		addresses, append(list(`'10.1.2.3/16'`), addresses...))
	j.cross(t, `host(a);masklen(a);network(a);family(a);broadcast(a);netmask(a);hostmask(a);abbrev(a);text(a);a::inet;a::cidr;`+
		`a || '!';concat(a, '!');to_json(a)`, addresses)
	j.cross(t, `set_masklen(a, b)`, addresses, list(`NULL; -2; -1; 0; 13; 32; 33; 128; '8'`))
	j.cross(t, `a::inet;a::cidr;a::text::inet`, j.quoted(strings.Split(
		`|10|10.1|128|192.168|224|225.1|240|10/8|10.1/24|10.1.2/31|010.001.0.1|1.2.3.4/032|1.2.3.4.|10./8|1.2.3.4/|1.2.3.4/33|1.2.3.256|1..2.3|1.2.3.4.5|`+
			` 1.2.3.4|+1.2.3.4|1.2.3.4/+8|0x0a|::|::2|::1:0|::0.0.1.2|::FFFF:0:0|1:0:1:0:0:1:0:0|1:0:1:1:1:1:1:1|1:2:3:4:5:6:7::|1::2::3|::1/129|::/08|`+
			`fe80::1%eth0|12345::|1:2/32`, "|")...))
}
