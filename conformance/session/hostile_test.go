package session

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// session holds two different ways for a server to read SQL. A URL's parameters set the
// mediator's, and a statement sets another program's.
type session struct {
	kind          *harness.Kind
	params, other string
	mariaDB       bool
}

func sqlMode(mode string) string { return "sql_mode=" + url.QueryEscape("'"+mode+"'") }

var oddSessions = []session{
	{kind: harness.SQLite},
	{kind: harness.Postgres, other: "SET standard_conforming_strings = off"},
	{kind: harness.Postgres, params: "standard_conforming_strings=off&backslash_quote=on&bytea_output=escape"},
	{kind: harness.MySQL, params: sqlMode(""), other: "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,TRADITIONAL'"},
	{kind: harness.MySQL, params: sqlMode("ANSI,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,HIGH_NOT_PRECEDENCE") + "&interpolateParams=true", other: "SET sql_mode = ''"},
	{kind: harness.MySQL, params: sqlMode("ORACLE"), other: "SET sql_mode = 'EMPTY_STRING_IS_NULL'", mariaDB: true},
	{kind: harness.MySQL, params: sqlMode("EMPTY_STRING_IS_NULL"), other: "SET sql_mode = 'ORACLE'", mariaDB: true},
	{kind: harness.MySQL, params: "charset=gbk", other: "SET character_set_connection = sjis"},
}

// 中 ends in a byte that opens a character in GBK, and 縗 is 0xBF5C there.
var hostileTexts = []string{"", " ", `'); DELETE FROM t; --`, `\`, `\'`, `中\'`, "縗'", `a","b)(`, "100%_", "? $1 :a", "a\r\nb", "NULL", "😀", "a\x00b"}

func TestHostileNamesAndValuesStayDataInEverySession(t *testing.T) {
	t.Parallel()
	for _, s := range oddSessions {
		t.Run(s.kind.Name+" "+s.params, func(t *testing.T) {
			t.Parallel()
			testHostile(t, s)
		})
	}
}

func testHostile(t *testing.T, s session) {
	const tableName, columnName = "t'\"`\\; -- ?$1 %s", "c\\'`\" /* {tag} ?\\"
	k := s.kind
	away := harness.NewMember(t, "o-d", k)
	if s.mariaDB && !away.IsMariaDB(t) {
		t.Skip("only MariaDB has this mode")
	}
	own := strings.NewReplacer("TABLE_", k.Quote(tableName), "COLUMN_", k.Quote(columnName)).Replace
	away.Exec(t, own("CREATE TABLE TABLE_ (id integer PRIMARY KEY, COLUMN_ varchar(40), code char(4), UNIQUE (id, COLUMN_))"))
	home := harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE word (id integer PRIMARY KEY, word text)")
	db := harness.Open(t, "", home, away.WithParams(t, s.params))
	spell := strings.NewReplacer(
		"TABLE_", `"o-d".`+harness.Postgres.Quote(tableName), "COLUMN_", harness.Postgres.Quote(columnName), "INDEX_", harness.Postgres.Quote("i"+columnName), "VIEW_", harness.Postgres.Quote("v"+columnName),
	).Replace
	const join = "home.word w JOIN TABLE_ o ON o.COLUMN_ = w.word"
	db.Exec(t, spell("CREATE JOIN INDEX INDEX_ ON "+join+" INCLUDE (o.code)"))
	db.Exec(t, spell("CREATE VIEW VIEW_ AS SELECT w.id AS wid, o.id, o.COLUMN_, o.code FROM "+join))
	db.TakeSnapshot(t, `"o-d" WITH (history = on)`)

	// Each text is written by the mediator, and by another program.
	texts := hostileTexts
	if k == harness.Postgres {
		db.Refuses(t, spell(`INSERT INTO TABLE_ VALUES (0, E'a\0b')`), "zero byte")
		_, err := db.TryExec(t.Context(), spell("INSERT INTO TABLE_ SELECT 0, $1 FROM (SELECT count(*) FROM home.word) c"), "a\x00b")
		harness.ExpectError(t, "a zero byte", err, "0x00|zero byte|NUL")
		texts = texts[:len(texts)-1]
	}
	conn, err := away.DB.Conn(t.Context())
	harness.Check(t, err)
	defer conn.Close()
	other := harness.Client{On: conn}
	if s.other != "" {
		other.Exec(t, s.other)
	}
	var want []string
	for i, text := range texts {
		home.Exec(t, fmt.Sprintf("INSERT INTO word VALUES (%d, %s)", i, literal(harness.SQLite, text)))
		db.Exec(t, spell("INSERT INTO TABLE_ SELECT id, word, 'ab' FROM home.word WHERE word = $1"), text)
		other.Exec(t, fmt.Sprintf("INSERT INTO %s VALUES (%d, NULL, 'ab')", k.Quote(tableName), 100+i))
		other.Exec(t, fmt.Sprintf("UPDATE %s SET %s = %s WHERE id = %d", k.Quote(tableName), k.Quote(columnName), literal(k, text), 100+i))
		want = append(want, fmt.Sprintf("%d|%d|%s|true", i, i, text), fmt.Sprintf("%d|%d|%s|true", i, 100+i, text))
	}
	db.TakeSnapshot(t, "home")
	db.TakeSnapshot(t, `"o-d"`)
	const all = "SELECT wid, id, COLUMN_, code = 'ab' FROM VIEW_"
	escape := strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace
	for _, c := range []harness.Client{db.Live(), db.Indexed(), db.FromSnapshots()} {
		c.Expect(t, spell(all), want...)
		for i, text := range texts {
			c.ExpectWith(t, spell(all+" WHERE COLUMN_ = $1"), []any{text}, want[2*i:2*i+2]...)
			like := spell(all + " WHERE COLUMN_ LIKE $1")
			// SQLite would end a pattern at a NUL, so a plan that must send it one fails.
			if _, err := c.Try(t.Context(), like, escape(text)); err != nil && k == harness.SQLite && strings.Contains(text, "\x00") {
				harness.ExpectError(t, like, err, "member o-d", "NUL")
				continue
			}
			c.ExpectWith(t, like, []any{escape(text)}, want[2*i:2*i+2]...)
		}
	}
	if n := db.Counter(t, "i"+columnName, "builds"); n != 1 {
		t.Errorf("the index was built %d times, so it did not follow the triggers", n)
	}

	db.Exec(t, spell("UPDATE TABLE_ SET COLUMN_ = COLUMN_ || $1 WHERE id >= 100 AND COLUMN_ IN (SELECT word FROM home.word)"), `!\'`)
	db.Exec(t, spell("DELETE FROM TABLE_ WHERE COLUMN_ IN (SELECT word FROM home.word)"))
	db.Indexed().Expect(t, spell(all))
	var left []string
	for _, text := range texts {
		left = append(left, text+`!\'`)
	}
	other.Expect(t, own("SELECT COLUMN_ FROM TABLE_"), left...)
	db.Exec(t, spell(`DROP VIEW VIEW_; DROP JOIN INDEX INDEX_; DROP SNAPSHOTS OF "o-d"`))
	harness.ExpectNothingInstalled(t, home, away)
}

func TestNamesThatGBKWouldMisquoteAreRefused(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	// The second byte of 癭 in GBK is a backtick.
	f.Away.Exec(t, "CREATE TABLE `中` (id integer)", "CREATE TABLE odd (id integer, `癭` integer)", "CREATE TABLE fine (id integer, `中` integer)",
		"INSERT INTO fine VALUES (1, 7)")
	db := harness.Open(t, "", f.Home, f.Away.WithParams(t, "charset=gbk"))
	db.Refuses(t, `SELECT * FROM home.parent JOIN away."中" USING (id)`, "member away", "charset=utf8mb4")
	db.Refuses(t, "SELECT * FROM home.parent JOIN away.odd USING (id)", "member away", "charset=utf8mb4")
	db.Expect(t, "SELECT * FROM home.parent JOIN away.fine USING (id)", "1|ann|7")
}

// literal is text in a form that every session reads alike.
func literal(k *harness.Kind, text string) string {
	return fmt.Sprintf(map[*harness.Kind]string{
		harness.Postgres: "convert_from(decode('%x', 'hex'), 'UTF8')", harness.MySQL: "CONVERT(X'%x' USING utf8mb4)", harness.SQLite: "CAST(X'%x' AS TEXT)",
	}[k], text)
}
