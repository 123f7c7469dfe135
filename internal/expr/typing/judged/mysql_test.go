package judged

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/testdb"
)

var (
	myNumbers = list(`NULL; true; 0; -1; 7; 9223372036854775807; 18446744073709551615; 2.50; -0.5; 12345678901234567890.125; 2/3; 2.5e0; 1e20; '3'; ' 1.5x'; 'x'`)
	mySmall   = list(`NULL; 0; 1; -1; 2; -3; 10; 1.5; '2'`)
	myTexts   = list(`NULL; ''; 'Zed'; 'zed  '; 'ant'; '  é日本 '; 'x,y,,z'; ','; 12; 1.50`)
	myTimes   = list(`NULL; DATE '2024-01-31'; DATE '2021-01-03'; TIMESTAMP '2024-02-29 23:59:59'; '2024-01-31'; '2024-01-31 10:00:00'`)
)

// mariaDB is the judge of the MySQL dialect. MySQL itself differs from it in
// the corners that these tests visit.
func mariaDB(t *testing.T) judge {
	db := testdb.MySQL(t)
	db.DB.SetMaxOpenConns(1)
	db.Exec(t, "SET time_zone = '+00:00'")
	j := judge{
		dialect: syntax.MySQL, db: db.DB,
		mayAnswer: regexp.MustCompile(`^$`),
		mayRefuse: regexp.MustCompile(`is not supported|out of range|numeric field overflow|type time: "2024-01-31"`),
	}
	if version := j.ask("VERSION()"); !strings.Contains(version.text, "MariaDB") {
		t.Skipf("the server is not MariaDB: %s", version)
	}
	return j
}

func TestMariaDBJudges(t *testing.T) {
	j := mariaDB(t)
	t.Run("numbers", func(t *testing.T) {
		j.cross(t, `a + b;a - b;a * b;a / b;a % b;a DIV b;a = b;a < b;a <=> b;a AND b;a XOR b;ifnull(a, b);nullif(a, b);if(a, b, 1);`+
			`a IN (b, 7);a BETWEEN b AND 7;a / b * 100;a / 7 / b`, myNumbers, myNumbers)
		j.cross(t, `greatest(a, b);least(a, b)`, myNumbers[:13], myNumbers[:13])
		j.cross(t, `a & b;a | b;a ^ b;a << b;a >> b;round(a, b);truncate(a, b);pow(a, b)`, myNumbers, mySmall)
		j.cross(t, `-a;~a;NOT a;a IS TRUE;isnull(a);abs(a);sign(a);round(a);floor(a);ceil(a);sqrt(a);exp(a);ln(a);log10(a)`, myNumbers)
	})
	t.Run("text", func(t *testing.T) {
		j.cross(t, `a < b;a = b;concat(a, b);concat_ws(a, b, NULL, 'x');trim(BOTH b FROM a);trim(LEADING b FROM a);locate(a, b);instr(a, b);`+
			`replace(a, b, '<>');lpad(a, 7, b);rpad(a, 2, b);substring_index(a, b, -2);a IN (b, 'q', 'r', 's', 'ANT')`, myTexts, myTexts)
		j.cross(t, `greatest(a, b);a COLLATE utf8mb4_unicode_ci < b`, myTexts[1:3], myTexts[4:7])
		j.cross(t, `lower(a);upper(a);length(a);char_length(a);reverse(a);trim(a);rtrim(a)`, myTexts)
		j.cross(t, `substr(a, b);substr(a, b, 3);substr(a, 2, b);left(a, b);right(a, b);lpad(a, b, 'xy');repeat(a, b);locate('Z', a, b);substring_index(a, ',', b)`, myTexts, mySmall)
		j.cross(t, `a LIKE b;a LIKE b ESCAPE '!'`, list(`NULL; ''; '5%'; '5\\z'; 'É_x'; 'xyXyz'; '5\\'; '5 '; 55`),
			list(`NULL; ''; '%'; '_'; '5'; '5\%'; '5!%'; '5\\'; '_\__'; 'e%'; '%y%z'; '%XY_'; '5_'`))
		j.cross(t, `a = b;a < b;a LIKE b;length(a);concat(a, b)`, list(`x'41'; x'ff00'`), list(`x'41'; 'A'; 'a'; '_'`))
	})
	t.Run("time", func(t *testing.T) {
		j.cross(t, `a < b;a = b;datediff(a, b);a BETWEEN b AND '2024-02-01'`, myTimes, myTimes)
		j.cross(t, `year(a);quarter(a);month(a);day(a);hour(a);second(a);dayofweek(a);weekday(a);dayofyear(a);date(a);extract(month FROM a);concat(a);`+
			`date_format(a, '%Y %y %m %M %d %e %j %W %H %h %l %k %i %s %p %T %r %f %w %v %x %% %')`, myTimes)
		j.cross(t, `concat(a + INTERVAL b MONTH);concat(a - INTERVAL b DAY);concat(date_add(a, INTERVAL b HOUR));concat(subdate(a, b));concat(a + INTERVAL b YEAR)`,
			myTimes, append(list(`9000`), mySmall...))
		j.cross(t, `hour(a);minute(a);second(a);a < '10:00:00'`, list(`TIME '-30:20:10'; TIME '10:00:01'`))
	})
	t.Run("casts", func(t *testing.T) {
		j.cross(t, `CAST(a AS SIGNED);CAST(a AS UNSIGNED);CAST(a AS DECIMAL);CAST(a AS DECIMAL(30,6));CAST(a AS DOUBLE);CAST(a AS CHAR);CAST(a AS CHAR(2));CAST(a AS BINARY)`,
			slices.Concat(myNumbers, myTexts, list(`3.5e0; 1e15; 1e14; 1.5e-7; 1e-15; 1.2345e-16; 1234567890123456.7e0; '-7.9'; '1e3'; '18446744073709551615'`)))
		j.cross(t, `CAST(a AS DATE);CAST(a AS DATETIME);date_format(CAST(a AS DATETIME(2)), '%T.%f');CAST(a AS CHAR)`, append(list(`'2024-01-31 10:00:00.126'`), myTimes...))
	})
	t.Run("arguments", func(t *testing.T) {
		j.crossArguments(t, `7 / ?;2.50 = ?;'ab' = ?;concat(?, 'x');left('xyz', ?);7 IN (?, 1)`, nil, true, int64(2), 2.5, "2.5", "AB ", []byte("7"))
		j.crossArguments(t, `DATE '2024-02-29' < ?;year(?);date(?)`, time.Date(2024, 3, 1, 1, 2, 3, 0, time.FixedZone("", 5*3600)), "2024-02-29 00:00:01")
	})
}

func TestCollationsOrderAsMariaDB(t *testing.T) {
	j := mariaDB(t)
	for _, c := range []struct{ name, charset, last string }{{"utf8mb4_general_ci", "utf8mb4", "55295"}, {"latin1_swedish_ci", "latin1", "255"}} {
		order, err := kernel.FindCollation(c.name)
		if err != nil {
			t.Fatal(err)
		}
		rows, err := j.db.Query("SELECT s, DENSE_RANK() OVER (ORDER BY s) FROM (SELECT CONCAT('x ', CONVERT(CHAR(seq USING " +
			map[string]string{"utf8mb4": "utf32", "latin1": "latin1"}[c.charset] + ") USING " + c.charset + ")) COLLATE " + c.name +
			" AS s FROM seq_0_to_" + c.last + ") AS characters ORDER BY 2")
		if err != nil {
			t.Fatal(err)
		}
		var previous, s string
		var previousRank, rank int
		for ; rows.Next(); previous, previousRank = s, rank {
			if err := rows.Scan(&s, &rank); err != nil {
				t.Fatal(err)
			}
			if previousRank > 0 && strings.Compare(order.Key(s), order.Key(previous)) != rank-previousRank {
				t.Fatalf("%s orders %q and %q otherwise", c.name, previous, s)
			}
		}
		if err := rows.Err(); err != nil || rank < 100 {
			t.Fatalf("%s: %d ranks, %v", c.name, rank, err)
		}
	}
}
