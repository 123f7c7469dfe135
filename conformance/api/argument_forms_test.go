package api

import (
	"database/sql"
	sqldriver "database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/driver"
)

// memberAndMediator reaches a member's table t in two ways: by the member's own driver,
// which is the oracle, and by a mediator that can join t to one row of another member.
type memberAndMediator struct {
	harness.Mediator
	home  harness.Member
	alone harness.Client
}

const joinedToOne = "home.t JOIN away.one o ON o.k = t.k"

// access is a way to reach a member. Its open returns a DB of the member's own driver, and
// the mediator's member with the same settings.
type access struct {
	name string
	kind *harness.Kind
	open func(testing.TB, harness.Member) (*sql.DB, driver.Member)
}

func throughMySQL(name string, borrowed bool, parameters string) access {
	return access{name, harness.MySQL, func(t testing.TB, m harness.Member) (*sql.DB, driver.Member) {
		cfg := m.MySQLConfig(t)
		harness.Check(t, cfg.Apply(func(c *mysql.Config) error { c.ParseTime = true; return nil }))
		dsn := cfg.FormatDSN() + parameters
		db := harness.OpenDB(t, "mysql", dsn)
		if borrowed {
			return db, driver.Member{DB: db}
		}
		return db, driver.Member{DSN: "mysql:" + dsn}
	}}
}

var (
	throughPq  = access{"pq", harness.Postgres, func(_ testing.TB, m harness.Member) (*sql.DB, driver.Member) { return m.DB, driver.Member{DSN: m.URL} }}
	throughPgx = access{"pgx", harness.Postgres, func(t testing.TB, m harness.Member) (*sql.DB, driver.Member) {
		return harness.OpenDB(t, "pgx", m.URL), driver.Member{DSN: "pgx:" + m.URL}
	}}
	throughBorrowedPgx = access{"borrowed pgx", harness.Postgres, func(t testing.TB, m harness.Member) (*sql.DB, driver.Member) {
		db := harness.OpenDB(t, "pgx", m.URL)
		return db, driver.Member{DB: db}
	}}
	inUTC           = throughMySQL("mysql", false, "")
	inTokyo         = throughMySQL("mysql in Tokyo", false, "&loc=Asia%2FTokyo&timeTruncate=1s")
	borrowedInTokyo = throughMySQL("borrowed mysql in Tokyo", true, "&loc=Asia%2FTokyo&timeTruncate=1s")
)

func (r access) setUp(t testing.TB, dialect *harness.Kind, setup ...string) memberAndMediator {
	t.Helper()
	home := harness.NewMember(t, "home", r.kind, setup...)
	away := harness.NewMember(t, "away", harness.SQLite, "CREATE TABLE one (k integer PRIMARY KEY)", "INSERT INTO one VALUES (1)")
	alone, m := r.open(t, home)
	m.Name = "home"
	connector, err := driver.NewConnector(driver.Config{Dialect: dialect.Name, Members: []driver.Member{m, {Name: "away", DSN: away.URL}}})
	harness.Check(t, err)
	return memberAndMediator{harness.Adopt(t, sql.OpenDB(connector)), home, harness.Client{On: alone}}
}

type (
	colour  int
	word    string
	blob    []byte
	words   []string
	bigUint uint64
	point   struct{ X int }
	failing struct{}
)

func (c colour) String() string                   { return [...]string{"red", "green", "blue"}[c] }
func (u bigUint) Value() (sqldriver.Value, error) { return uint64(u), nil }
func (failing) Value() (sqldriver.Value, error)   { return nil, fmt.Errorf("no value") }

var (
	noon     = time.Date(2022, 3, 1, 12, 0, 0, 0, time.FixedZone("", 8*3600))
	someUUID = [16]byte{15: 1}
)

// argumentForm is a Go value, and the columns to try it on.
type argumentForm struct {
	arg     any
	columns string
}

var argumentForms = []argumentForm{
	{nil, "n s at"}, {(*int)(nil), "n"}, {(*sql.NullString)(nil), "s"}, {(*time.Time)(nil), "at"}, {[]byte(nil), "b s"},
	{json.RawMessage(nil), "j"}, {[]int(nil), "n"}, {map[string]int(nil), "j"},
	{int8(2), "n d f"}, {3600, "span"}, {uint16(2), "n"}, {new(new(2)), "n"}, {colour(1), "n s"}, {new(colour(1)), "n s"}, {true, "flag"},
	{uint64(math.MaxUint64), "d f"}, {new(uint64(math.MaxUint64)), "d"}, {bigUint(math.MaxUint64), "d"}, {big.NewInt(2), "d"},
	{float32(0.7), "r f d"}, {0.7, "r f d"}, {math.NaN(), "f d"}, {math.Inf(1), "f"},
	{"green", "s b"}, {word("green"), "s"}, {`\x01`, "s b"}, {"2", "n d s"}, {"2022-03-01 04:00:00", "at tz"},
	{[]byte("green"), "s b"}, {[]byte{}, "s b"}, {blob{1}, "b"}, {someUUID, "u"}, {someUUID[:], "u b"},
	{json.RawMessage(`{"X": 1}`), "j b"}, {map[string]int{"X": 1}, "j s"}, {point{1}, "j s"}, {&point{1}, "j"}, {failing{}, "s"},
	{sql.NullInt64{Int64: 2, Valid: true}, "n"}, {sql.Null[string]{V: "green", Valid: true}, "s"}, {sql.Null[int]{}, "n"},
	{sql.NullTime{Time: noon, Valid: true}, "at tz"}, {pgtype.Interval{Microseconds: 3600e6, Valid: true}, "span"},
	{noon, "at tz day"}, {&noon, "at"}, {noon.UTC(), "at tz day"}, {noon.Add(700), "at tz"}, {noon.Add(time.Second / 2), "at tz"},
	{time.Time{}, "at day"}, {time.Hour, "span n"}, {new(time.Hour), "span"}, {time.Hour + 999, "span"},
	{netip.MustParseAddr("10.0.0.1"), "s ip"}, {net.IPv4(10, 0, 0, 1), "ip"}, {netip.MustParsePrefix("10.0.0.1/32"), "ip"},
	{[]string{"green", `a"b`}, "s j"}, {words{"green"}, "s"}, {&[]string{"green"}, "s"}, {[]string{}, "s"}, {[]any{2, nil}, "n"},
	{[]int{1, 2}, "n d j"}, {[2]int{1, 2}, "n"}, {[][]int{{1}, {2}}, "n"}, {[]*int{new(2), nil}, "n"}, {[]float32{0.7}, "r f"},
	{[]colour{1}, "n s"}, {[][]byte{{1}, []byte("green")}, "b"}, {[][16]byte{someUUID}, "u"}, {[]time.Time{noon}, "at tz day"},
	{[]time.Duration{time.Hour}, "span"}, {[]bool{true}, "flag"}, {pq.Array([]string{"green"}), "s"}, {pq.Array([][]byte{{1}}), "b"},
	{pq.Array([]time.Time{noon}), "at tz"},
}

var formTables = map[*harness.Kind][]string{
	harness.Postgres: {`CREATE TABLE t (id int PRIMARY KEY, k int, n bigint, d numeric, f float8, r real, flag bool, s text, b bytea, u uuid, j jsonb,
			at timestamp, tz timestamptz, day date, span interval, ip inet)`,
		`INSERT INTO t VALUES
			(1, 1, 1, 0.7, 0.7, 0.7, true, 'green', '\x01', '00000000-0000-0000-0000-000000000001', '{"X": 1}', '2022-03-01 04:00', '2022-03-01 04:00Z', '2022-03-01', '1 hour', '10.0.0.1'),
			(2, 1, 2, 18446744073709551615, 2, 2, false, '1', 'green', NULL, '[1, 2]', '2022-03-01 12:00', '2022-03-01 12:00Z', '2022-03-02', '2 hours', '10.0.0.2'),
			(3, 1, 3600000000000, 2, 'NaN', 0, NULL, '10.0.0.1', '', NULL, '["green", "a\"b"]', '0001-01-01', NULL, NULL, '1 second', NULL)`},
	harness.MySQL: {`CREATE TABLE t (id int PRIMARY KEY, k int, n bigint, d decimal(30,5), f double, r float, flag bool, s varchar(60) COLLATE utf8mb4_bin,
			b varbinary(60), at datetime(6), tz timestamp(6) NULL, day date)`,
		`INSERT INTO t VALUES
			(1, 1, 1, 0.7, 0.7, 0.7, true, 'green', x'01', '2022-03-01 04:00', '2022-03-01 04:00', '2022-03-01'),
			(2, 1, 2, 18446744073709551615, 2, 2, false, '2022-03-01 04:00:00', 'green', '2022-03-01 12:00', '2022-03-01 12:00', '2022-03-02'),
			(3, 1, 3600000000000, 2, 0, 0, NULL, '2022-03-01 13:00:00', '', '2022-03-01 13:00', '2022-03-01 13:00', NULL)`},
}

// trial is a condition with its argument, and what the member's own driver makes of it.
type trial struct {
	condition string
	arg       any
	want      harness.Answer
	err       error
	// optional is set where only PostgreSQL's other driver takes the argument, and gives want.
	optional bool
}

func (h memberAndMediator) trials(t *testing.T, other harness.Client) (trials []trial) {
	has := h.alone.Query(t, "SELECT * FROM t").Columns
	for _, form := range argumentForms {
		for column := range strings.FieldsSeq(form.columns) {
			if !slices.Contains(has, column) {
				continue
			}
			conditions := []string{"t.%s NOT IN (?)", "t.%s <= ?"}
			if h.home.Kind == harness.Postgres {
				conditions = []string{"t.%s NOT IN ($1)", "t.%s <= $1", "t.%s = ANY($1)"}
			}
			for _, condition := range conditions {
				c := trial{condition: fmt.Sprintf(condition, column), arg: form.arg}
				c.want, c.err = h.alone.Try(t.Context(), "SELECT t.id FROM t WHERE "+c.condition, c.arg)
				if c.err != nil && other.On != nil {
					if want, err := other.Try(t.Context(), "SELECT t.id FROM t WHERE "+c.condition, c.arg); err == nil {
						c.want, c.optional = want, true
					}
				}
				trials = append(trials, c)
			}
		}
	}
	return trials
}

// meaningless reports whether the trial gives a list where one value belongs, one value
// where a list belongs, or a NaN to MySQL.
func (c trial) meaningless() bool {
	v := reflect.Indirect(reflect.ValueOf(c.arg))
	_, list := c.arg.(pq.GenericArray)
	list = list || v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8
	return list != strings.Contains(c.condition, "ANY") && !strings.HasPrefix(c.condition, "t.j ") ||
		strings.HasPrefix(c.condition, "t.j = ANY") || v.CanFloat() && math.IsNaN(v.Float()) && strings.Contains(c.condition, "?")
}

func (c trial) judge(t *testing.T, got harness.Answer, err error) {
	t.Helper()
	what := fmt.Sprintf("%s with %T %v", c.condition, c.arg, c.arg)
	switch {
	case err != nil && (c.err != nil || c.meaningless()):
	case err != nil:
		t.Errorf("%s: %v", what, err)
	case c.err != nil && !c.optional:
		t.Errorf("%s gave %q, want the error %v", what, got.Rows, c.err)
	case harness.DiffRows(got.Rows, c.want.Rows, false) != "":
		t.Errorf("%s gave %q, want %q", what, got.Rows, c.want.Rows)
	}
}

func TestArgumentsMeanWhatTheyDoToTheMembersDriver(t *testing.T) {
	t.Parallel()
	for _, r := range []access{throughPq, throughPgx, borrowedInTokyo} {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			h := r.setUp(t, r.kind, formTables[r.kind]...)
			var other harness.Client
			switch r.name {
			case throughPq.name:
				other.On = harness.OpenDB(t, "pgx", h.home.URL)
			case throughPgx.name:
				other.On = h.home.DB
			}
			trials := h.trials(t, other)
			run := func(t *testing.T, c harness.Client, from string) {
				for _, trial := range trials {
					got, err := c.Try(t.Context(), "SELECT t.id FROM "+from+" WHERE "+trial.condition, trial.arg)
					trial.judge(t, got, err)
				}
			}
			t.Run("passthrough", func(t *testing.T) { run(t, h.Client, "home.t") })
			h.ForPlans(t, joinedToOne, func(t *testing.T, c harness.Client) { run(t, c, joinedToOne) })
		})
	}
}

func TestArgumentsAreStoredAsByTheMembersDriver(t *testing.T) {
	t.Parallel()
	for _, r := range []access{throughPq, throughBorrowedPgx, inTokyo} {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			h := r.setUp(t, r.kind, formTables[r.kind]...)
			has, param := h.alone.Query(t, "SELECT * FROM t").Columns, "?"
			if r.kind == harness.Postgres {
				param = "$1"
			}
			for _, form := range argumentForms {
				for column := range strings.FieldsSeq(form.columns) {
					if !slices.Contains(has, column) {
						continue
					}
					set := " SET " + column + " = " + param
					if _, err := h.alone.TryExec(t.Context(), "UPDATE t"+set+" WHERE id = 1", form.arg); err != nil {
						continue
					}
					_, err := h.TryExec(t.Context(), "UPDATE home.t"+set+" WHERE id = 2 AND k IN (SELECT k FROM away.one)", form.arg)
					if err != nil {
						if !(trial{arg: form.arg, condition: param}).meaningless() {
							t.Errorf("%s = %T %v: %v", column, form.arg, form.arg, err)
						}
					} else if stored := h.alone.Query(t, "SELECT "+column+" FROM t WHERE id < 3 ORDER BY id").Rows; stored[0] != stored[1] {
						t.Errorf("%s = %T %v stored %q, want %q", column, form.arg, form.arg, stored[1], stored[0])
					}
				}
			}
		})
	}
}

func TestArgumentsInExpressionsMeanWhatTheyDoAlone(t *testing.T) {
	t.Parallel()
	type use struct {
		arg         any
		expressions string
	}
	uses := map[*harness.Kind][]use{
		harness.Postgres: {
			{90 * time.Minute, "span + $1; $1::interval; span * 2 > $1; coalesce(span, $1); n + $1; $1::bigint; day + $1::interval; date_bin($1, at, '2000-01-01')"},
			{90 * time.Second / 1e6, "at + $1; at - $1::interval; tz + $1"},
			{noon, "$1::timestamp; $1::timestamptz; $1::date; $1::time; at - $1; tz - $1; greatest(at, $1); tsrange(at, NULL) @> $1::timestamp; age(at, $1)"},
			{time.Date(0, 1, 2, 0, 0, 0, 0, time.UTC), "at::time > $1"},
			{[]int{2, 1}, "array_position($1::bigint[], n); $1::int[] IS NULL; n = ANY($1) OR $1 IS NULL; ARRAY[n] && $1; n <> ALL($1)"},
			{[]byte(`{"X": 1}`), "j @> $1; j || $1; $1::jsonb -> 'X'"},
		},
		harness.MySQL: {
			{noon, "date(?); hour(?); timestampdiff(HOUR, at, ?); datediff(?, day); concat(s, ?); CAST(? AS datetime); CAST(unix_timestamp(?) AS signed); date_format(?, '%H'); " +
				"s = ?; at < ? + INTERVAL 1 HOUR; at = date_sub(?, INTERVAL 1 HOUR); greatest(at, ?) = at; day < ?; tz BETWEEN ? AND tz; convert_tz(?, '+00:00', '+01:00') > at"},
			{[]byte("green"), "soundex(s) = soundex(?); charset(coalesce(?, soundex(s)))"},
			{time.Time{}, "at > ?; tz > ?; ? IS NULL"},
			{true, "n + ?; concat(s, ?)"}, {uint64(math.MaxUint64), "? - 1; n < ?"}, {time.Second, "n + ?"}, {float32(0.7), "f - ?"},
		},
	}
	for _, r := range []access{throughPq, throughPgx, inTokyo} {
		t.Run(r.name, func(t *testing.T) {
			h := r.setUp(t, r.kind, formTables[r.kind]...)
			for _, u := range uses[r.kind] {
				for e := range strings.SplitSeq(u.expressions, ";") {
					c := trial{condition: e, arg: u.arg}
					c.want, c.err = h.alone.Try(t.Context(), "SELECT id, "+e+" FROM t WHERE id < 3", u.arg)
					got, err := h.Try(t.Context(), "SELECT id, "+e+" FROM "+joinedToOne+" WHERE id < 3", u.arg)
					if (err != nil) != (c.err != nil) || harness.DiffRows(got.Rows, c.want.Rows, false) != "" {
						t.Errorf("%s with %v gave %q, %v; want %q, %v", e, u.arg, got.Rows, err, c.want.Rows, c.err)
					}
				}
			}
		})
	}
}

func TestAListIsNeverTakenForOneValue(t *testing.T) {
	t.Parallel()
	for _, dialect := range harness.ServerKinds {
		harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
			f := fixture.NewFamily(t, k, "mediator.dialect="+dialect.Name)
			for _, arg := range []any{[]string{"cy"}, &[]string{"cy"}, words{}, [1]string{"cy"}, map[string]bool{"cy": true}, point{}} {
				for _, also := range []string{"", " AND pid IN (SELECT id FROM home.parent)"} {
					_, err := f.TryExec(t.Context(), "DELETE FROM away.child WHERE name NOT IN (?)"+also, arg)
					if reflect.Indirect(reflect.ValueOf(arg)).Kind() == reflect.Slice && k == harness.Postgres && dialect == harness.Postgres && also == "" {
						// lib/pq itself sends an array's text.
						harness.Check(t, err)
						f.Away.Exec(t, "INSERT INTO child VALUES (10, 1, 'cy'), (20, 2, 'di')")
						continue
					}
					harness.ExpectError(t, fmt.Sprintf("%s: %T%s", dialect.Name, arg, also), err, "unsupported type")
					f.Away.Direct().Expect(t, "SELECT id FROM child", "10", "20")
				}
			}
		})
	}
}

func TestATimeMeetsADatetimeInItsMembersLocation(t *testing.T) {
	t.Parallel()
	for _, r := range []access{inUTC, borrowedInTokyo} {
		for _, dialect := range harness.ServerKinds {
			t.Run(r.name+" for "+dialect.Name, func(t *testing.T) {
				t.Parallel()
				h := r.setUp(t, dialect, "CREATE TABLE t (id int PRIMARY KEY, k int, at datetime(6), day date)")
				when := noon.Add(-10*time.Hour + time.Second/4 + 700)
				h.alone.Exec(t, "INSERT INTO t VALUES (1, 1, ?, ?)", when, when.Truncate(24*time.Hour))
				h.Exec(t, "INSERT INTO home.t VALUES (2, 1, ?, ?)", when, when.Truncate(24*time.Hour))
				h.Exec(t, "INSERT INTO home.t SELECT 3, k, ?, ? FROM away.one", when, when.Truncate(24*time.Hour))
				h.Exec(t, "INSERT INTO home.t VALUES (4, 1, NULL, NULL)")
				h.Exec(t, "UPDATE home.t SET at = ?, day = ? WHERE id = 4 AND k IN (SELECT k FROM away.one)", when, when.Truncate(24*time.Hour))
				h.alone.Expect(t, "SELECT count(DISTINCT at), count(DISTINCT day), count(at) FROM t", "1|1|4")
				stored := h.alone.Query(t, "SELECT at, day FROM t WHERE id = 1").Rows
				conditions := []string{"t.at = ?", "? = t.at", "t.at IN (?, NULL)", "t.at BETWEEN '2000-01-01' AND ? AND t.at >= ?", "coalesce(t.at, t.at) = ?",
					"(t.id, t.at) = (1, ?)", "? IN (SELECT u.at FROM home.t u)", "(SELECT max(u.at) FROM home.t u) = ?"}
				if dialect == harness.Postgres {
					conditions = append(conditions, "t.at + interval '0 days' = ?")
				}
				h.ForPlans(t, joinedToOne, func(t *testing.T, c harness.Client) {
					for _, condition := range conditions {
						if strings.Contains(condition, "SELECT") && c.Plan == "index" {
							continue
						}
						args := slices.Repeat([]any{when}, strings.Count(condition, "?"))
						c.ExpectWith(t, "SELECT t.at, t.day FROM "+joinedToOne+" WHERE t.id = 1 AND "+condition, args, stored...)
					}
					if dialect == harness.Postgres {
						c.ExpectWith(t, "SELECT count(*) FROM "+joinedToOne+" WHERE t.at = ANY($1)", []any{[]time.Time{when}}, "4")
					}
				})
			})
		}
	}
}
