package judged

import (
	"math/rand/v2"
	"slices"
	"strings"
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

var (
	regexTexts = []string{"", "abcd", "Héllo wörld_1, ÉA ſK", "a\nb", "ab\n", "http://www.x.io/<b>1.50</b>", "{a]-\\"}
	// regexPatterns are answered in full by both dialects, unless they are malformed.
	regexPatterns = list(`; a|ab|abc; b*; ^.; .$; a.b; [^a]+; \w+; \W; \d+(\.\d+)?; \s; [[:upper:]]; [[:alpha:][:punct:]]{2,3}; é; [à-ï]; s; ` +
		`<.*?>; (\w+) (\w+); ^(https?://)?([^/]+); (?:www\.)?(x.*); (cd|io); (?i)HÉ; []a-]; [\]\\]; {a; \x41; [^\W\d]; (; a); *; [a; [z-a]; a{2,1}; \`)
)

// randomPatterns are made of the pieces on which engines disagree.
func randomPatterns(n int, boundary string) []string {
	r := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var sequence func(depth int) string
	sequence = func(depth int) string {
		var out string
		for range 1 + r.IntN(3) {
			switch atom := pick("a", "b", "a", "b", "ab", ".", "[bc]", "(", "(", "(?:", "^"); {
			case atom == "^":
				out += pick("^", "$", boundary)
				continue
			case atom[0] != '(':
				out += atom
			case depth == 2:
				out += "c"
			case r.IntN(3) == 0:
				out += atom + sequence(depth+1) + "|" + pick(sequence(depth+1), sequence(2), "") + ")"
			default:
				out += atom + sequence(depth+1) + ")"
			}
			out += pick("", "", "", "", "", "", "*", "*", "+", "?", "?", "{1,2}", pick("*?", "+?", "??", "{2}"))
		}
		return out
	}
	out := make([]string, n)
	for i := range out {
		out[i] = sequence(0)
	}
	return out
}

const randomPatternCount = 150

var randomPatternTexts = []string{"abcabb aab", "bbaacbé ababc"}

// alphabet has the characters of the commonest scripts, and the odd ones.
func alphabet() string {
	var out strings.Builder
	for _, span := range [][2]rune{{1, 0x10FB}, {0x1E00, 0x218B}, {0x2460, 0x24FF}, {0x3000, 0x30FF}, {0xFF01, 0xFFEE}, {0x1F600, 0x1F610}} {
		for r := span[0]; r <= span[1]; r++ {
			// These changed in Unicode 15.
			if !slices.Contains([]rune{0xC04, 0xCF3, 0xECE, 0xF82, 0xF83}, r) {
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}

var namedClasses = list(`[[:alpha:]]; [[:alnum:]]; [[:upper:]]; [[:lower:]]; [[:punct:]]; [[:blank:]]; [[:cntrl:]]; [[:xdigit:]]; \w; \d; \s; [a-zà-ӿ]`)

func TestPostgresJudgesRegularExpressions(t *testing.T) {
	j := postgres(t, `^$`, `^$`)
	texts := j.quoted(regexTexts...)
	j.cross(t, `a ~ b;a !~* b;a COLLATE "C" ~* b;substring(a FROM b);regexp_replace(a, b, '<\2\1\&\\\x>', 'g');regexp_count(a, b, 2, 'n')`,
		texts, j.quoted(append(list(`\yw; \Yl; \mw\w+\M; \Aa; b\Z; \u00e9; (?n)^b; (?q).`), regexPatterns...)...))
	j.cross(t, `regexp_replace('aXbxéx', 'x', '-', a);regexp_replace('aXbxéx', 'x|$', '-', a, b, 'i');regexp_substr('1é 2b 3c', '(\d)(\w)', 1, a, '', b);`+
		`regexp_instr('1é 2b 3c', '\d(\w)', a, 1, b);regexp_instr('1é 2b', '\d.', 1, a, 0, 'c', b);regexp_like('A', 'a', 'ic') = (a > b)`, pgSmall, pgSmall)
	j.cross(t, `a SIMILAR TO b;a NOT SIMILAR TO b ESCAPE '!'`, j.quoted("", "abc", "a.c", "5%", `a\`, "_"),
		j.quoted(list(`%; a_c; a.c; (a|5)%; 5\%; 5!%; [a-c]+; [_%]; []_]; [[:alpha:]_]*; a\; ^abc$; a|abc`)...))
	j.cross(t, `regexp_replace(a, b, '', 'g');regexp_replace(a, b, '', 'gi');regexp_replace(a COLLATE "C", b, '', 'gi')`, j.quoted(alphabet()), j.quoted(namedClasses...))
	j.cross(t, `lower(a);upper(a)`, j.quoted(alphabet()))
	j.refusing(`lazy quantifier|several ways`).cross(t, `regexp_replace(a, b, '<\&>', 'g');regexp_replace(a, b, '<\1,\2,\3>', 'g');substring(a, b)`,
		j.quoted(randomPatternTexts...), j.quoted(randomPatterns(randomPatternCount, `\y`)...))
}

func TestMariaDBJudgesRegularExpressions(t *testing.T) {
	j := mariaDB(t).refusing(`^$`)
	j.cross(t, `a REGEXP b;a COLLATE utf8mb4_bin NOT RLIKE b;regexp_substr(a, b);regexp_instr(a, b);regexp_replace(a, b, '<\\2\\1\\0\\\\\\x>')`,
		j.quoted(regexTexts...), j.quoted(append(list(`\bw; \Bl; [[:<:]]w\w+[[:>:]]; \Aa; b\z; \x{e9}; (?s)a.; (?-i)h`), regexPatterns...)...))
	j.cross(t, `a REGEXP b;regexp_substr(a, b)`, list(`12.5`), j.quoted(regexPatterns...))
	j.cross(t, `regexp_replace(a, b, '');regexp_replace(a COLLATE utf8mb4_bin, b, '')`, j.quoted(alphabet()), j.quoted(namedClasses...))
	j.refusing(`can be empty`).cross(t, `regexp_replace(a, b, '<\\0,\\1,\\2,\\3>');regexp_instr(a, b)`,
		j.quoted(randomPatternTexts...), j.quoted(randomPatterns(randomPatternCount, `\b`)...))
}
