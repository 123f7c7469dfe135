package typing

import (
	"slices"
	"testing"
)

func TestPostgresJudgesTextAndMath(t *testing.T) {
	j := postgres(t, `invalid hexadecimal digit: " "`, `^$`)
	texts := slices.Concat(pgTexts, list(`'o''NEIL-éa_b 1x\'::text; repeat('x', 57); repeat('é', 60)`))
	j.cross(t, `initcap(a);initcap(a COLLATE "C");md5(a);bit_length(a);quote_literal(a);translate(a, 'xé,Z', '日y');overlay(a PLACING 'é.' FROM 2);a ^@ 'Z';a ~~* 'z%';a !~~ '_n_';`+
		`encode(sha256(a::text::bytea), 'hex');sha512(a::text::bytea);encode(a::text::bytea, 'base64');format('%s|%5s|%1$-6L%%', a, 1.50);num_nulls(a, 1);num_nonnulls(a, NULL, 1)`, texts)
	j.cross(t, `initcap(a)`, j.quoted(alphabet()))
	j.cross(t, `overlay('héllo' PLACING 'xy' FROM a FOR b);gcd(a, b * 6);lcm(a * 4, b);width_bucket(a, b, 5.5, 3);width_bucket(a::float8, 4, b, 7)`, pgSmall, pgSmall)
	j.cross(t, `chr(a);to_hex(a)`, list(`0; 65; 233; 55296; 128512; -1; 2000000`))
	j.cross(t, `to_hex(a);gcd(a, 0);lcm(a, 6)`, list(`-5000000000; '-9223372036854775808'::int8; (-2147483648)::int`))
	j.cross(t, `decode(a, 'hex');decode(a, 'base64')`, j.quoted("", "00fF", "4 1", "41 42", "YQ==", "YQ", "Y Q\n==", "!"))
	j.cross(t, `format('%s %L', a, a)`, list(`NULL; true; 0.7::real; date '2024-01-31'; 'ab'::char(4)`))
	j.cross(t, `trim_scale(a)`, list(`0.00; 100; 2.50; 'NaN'::numeric; 99999999999999999999.9900`))
	j.cross(t, `sin(a);cos(a);tan(a);asin(a);acos(a);atan(a);atan2(a, 2);cbrt(a);degrees(a);radians(a)`, list(`NULL; 0; -1; 0.5; 0.999999999; 7; 48.8566; 'NaN'::float8; 'inf'::float8`))
}

func TestMariaDBJudgesTextAndMath(t *testing.T) {
	j := mariaDB(t).refusing(`function hex\(numeric\)`)
	j.cross(t, `md5(a);sha1(a);sha2(a, 256);sha2(a, 384);crc32(a);bit_length(a);ascii(a);hex(a);unhex(a);to_base64(a)`, slices.Concat(myTexts, list(`-1; 18446744073709551615; x'ff00'; repeat('x', 57); repeat('é', 60)`)))
	j.cross(t, `strcmp(a, b);field(a, 'q', b, 'ANT');nvl(a, b);find_in_set(a, b);find_in_set(a, concat('Ant,', b, ',ZED'));CONVERT(a USING utf8mb4) = b;CAST(a AS CHAR CHARACTER SET utf8mb4) < b`, myTexts[:8], myTexts[:8])
	j.cross(t, `field(a, 2, b, 1);elt(a, 'x', b);insert('héllo', a, b, 'xy');concat(space(a), b);log(a, b);atan2(a, b);atan(a, b)`, mySmall, mySmall)
	j.cross(t, `format(a, b)`, list(`NULL; 0; -1234567; 999.995; -0.5; 2/3; 2.5e0; 1234567.125e0; '12345.678'; 18446744073709551615`), list(`NULL; 0; 2; -1; 5`))
	j.cross(t, `sin(a);cos(a);tan(a);asin(a);acos(a);atan(a);degrees(a);radians(a);log2(a)`, list(`NULL; 0; -1; 0.5; 8; '48.8566'`))
}
