package dialects_test

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func TestBadSpecs(t *testing.T) {
	for _, c := range []struct{ dsn, dialect, want string }{
		{"", "", "must start with"},
		{"host=db password=hunter2", "", "must start with"},
		{"oracle://u:hunter2@db/x", "", `no database/sql driver named "oracle"`},
		{"postgres://u:hunter2@db:port/x", "", "invalid port"},
		{"postgres://u:hunter2/x@db/x", "", "invalid port"},
		{"postgres://u:123/hunter2@db/x", "", "stray"},
		{"postgres://u:hunter2%zz@db/x", "", "% escape"},
		{"postgres://u:hunter2@db/x?sslmode=maybe", "", "sslmode"},
		{"postgres:host=db password=a hunter2", "", "key=value"},
		{"mysql://u:hunter2 @db/x", "", "malformed"},
		{"mysql://u:hunter2@db/x?parseTime=maybe", "", "maybe"},
		{"mysql://u:hunter2@db/x?strict=true", "", "strict"},
		{"mysql:u:hunter2@tcp(db)", "", "slash"},
		{"mysql:u:hunter2/x@tcp(db)", "", "slash"},
		{"sqlite:", "", "names no file"},
		{"sqlite:x.db", "oracle", `unknown dialect "oracle"`},
	} {
		_, err := dialects.Open(member.Spec{Name: "crm", DSN: c.dsn, Dialect: c.dialect})
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "member crm: ") || !strings.Contains(text, c.want) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: got %q, want %q", c.dsn, text, c.want)
		}
	}
}

func TestUnreachable(t *testing.T) {
	// The listener hangs up on everyone.
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer listener.Close()
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			conn.Close()
		}
	}()
	at := listener.Addr().String()
	for _, dsn := range []string{"postgres://u:p@" + at + "/x?sslmode=disable", "mariadb://u:p@" + at + "/x", "mysql:u:p@tcp(" + at + ")/x", "sqlite:" + t.TempDir() + "/no/x.db"} {
		m := connect(t, member.Spec{Name: "crm", DSN: dsn})
		if _, err := m.Tables(t.Context(), m.DB); !m.Unreachable(err) || errors.Is(err, driver.ErrBadConn) || !strings.HasPrefix(err.Error(), "member crm: ") {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

func TestWrap(t *testing.T) {
	m := connect(t, member.Spec{Name: "crm", DSN: "postgres://u:ass@127.0.0.1/x"})
	cause := errors.New(`the password "ass" is bad`)
	if err := m.Wrap(m.Wrap(cause)); err.Error() != `member crm: the password "***" is bad` || !errors.Is(err, cause) {
		t.Error(err)
	}
	if err := m.Wrap(fmt.Errorf("commit: %w", driver.ErrBadConn)); errors.Is(err, driver.ErrBadConn) || !m.Unreachable(err) {
		t.Error(err)
	}
	if m.Wrap(nil) != nil {
		t.Error("nil became an error")
	}
}

func TestMemoryMembersAreSeparateAndOutliveConnections(t *testing.T) {
	for range 2 {
		m := connect(t, member.Spec{Name: "m", DSN: "sqlite::memory:"})
		m.DB.SetMaxIdleConns(0)
		must(m.DB.Exec("CREATE TABLE t (n int)"))(t)
		must(m.Describe(t.Context(), m.DB, "", "t"))(t)
	}
}

func TestBorrowedMockSeesOneQuery(t *testing.T) {
	db, mock, err := sqlmock.New(sqlmock.QueryMatcherOption(sqlmock.QueryMatcherEqual))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := site{Member: must(dialects.Open(member.Spec{Name: "m", DB: db}))(t)}
	if err := s.Close(); err != nil || s.Syntax != syntax.Postgres {
		t.Fatal(s.Syntax, err)
	}
	mock.ExpectQuery(`SELECT t1."id", t1."name" FROM "item" t1 WHERE t1."id" = ANY($1::int4[])`).WithArgs("{2,1}").
		WillReturnRows(sqlmock.NewRows([]string{"id", "name"}).AddRow(1, "one"))
	keys, c := value.NewBatch([]value.Type{value.DecimalType}, 0), columns(item, 0)
	for _, v := range parse(t, value.Decimal, "2.0", "2.5", "1", "1e10") {
		keys.AppendRow([]value.Value{v})
	}
	got := must(s.try(t, &render.Select{From: []render.From{{Table: item}}, Output: c[:2], Keys: c[:1]}, keys))(t)
	if err := mock.ExpectationsWereMet(); err != nil || lines(got)[0] != `"1" "one"` {
		t.Error(lines(got), err)
	}
}

var item = &schema.Table{TableName: schema.TableName{Name: "item"}, Columns: []schema.Column{
	{Name: "id", Type: value.Int4Type, NotNull: true},
	{Name: "name", Type: value.TextType},
	{Name: "price", Type: value.Type{Kind: value.Decimal, Precision: 10, Scale: 2}},
}}

func TestSQL(t *testing.T) {
	c := columns(item, 0)
	unfit := expr.Compare(expr.OpEq, node(expr.OpCast, value.TextType, c[0]), c[1])
	selects := []render.Select{
		{Output: c[:1], Keys: c[:1], Where: []*expr.Expr{expr.Compare(expr.OpEq, c[1], constant(value.OfText("it's")))}},
		{Where: []*expr.Expr{expr.Not(expr.Or(unfit, expr.Compare(expr.OpLt, c[2], constant(value.OfDecimal(1005, 3)))))}},
		{
			Grouped: true, Output: c[1:2], Aggregates: []expr.Aggregate{{Name: "max", Type: c[2].Type, Args: c[2:]}},
			Order: []expr.SortKey{{Expr: c[1]}}, Limit: constant(value.OfInt(3)),
		},
	}
	for d, want := range map[syntax.Dialect][]string{
		syntax.Postgres: {
			`SELECT t1."id" FROM "item" t1 WHERE t1."id" IN (<keys>) AND t1."name" = $1::text`,
			`SELECT 1 FROM "item" t1 WHERE t1."price" >= $1::numeric`,
			`SELECT t1."name", max(t1."price") FROM "item" t1 GROUP BY 1, (t1."name" COLLATE "C") ORDER BY (t1."name" COLLATE "C") LIMIT 3`,
		},
		syntax.MySQL: {
			"SELECT t1.`id` FROM `item` t1 WHERE t1.`id` IN (<keys>) AND t1.`name` = _utf8mb4 X'69742773' AND CAST(t1.`name` AS BINARY) = _utf8mb4 X'69742773'",
			"SELECT 1 FROM `item` t1 WHERE t1.`price` > 1.00",
			"SELECT CAST(t1.`name` AS BINARY), max(t1.`price`) FROM `item` t1 GROUP BY 1, (t1.`name` IS NULL) ORDER BY (t1.`name` IS NULL), 1 LIMIT 3",
		},
		syntax.SQLite: {
			"SELECT t1.`id` FROM `item` t1 WHERE t1.`id` IN (<keys>) AND t1.`name` COLLATE BINARY = 'it''s'",
			"SELECT 1 FROM `item` t1 WHERE t1.`price` >= ?",
			"SELECT t1.`name` COLLATE BINARY, max(t1.`price`) FROM `item` t1 GROUP BY 1 ORDER BY 1 NULLS LAST LIMIT 3",
		},
	} {
		m, from := dialects.WithoutDatabase(d), []render.From{{Table: item}}
		for i, sel := range selects {
			sel.From = from
			if got := must(m.Render(&sel))(t).SQL(nil); got != want[i] {
				t.Errorf("%s:\ngot  %s\nwant %s", d, got, want[i])
			}
		}
		if _, err := m.Render(&render.Select{From: from, Where: []*expr.Expr{unfit}}); err == nil || m.SQL.Condition(from, selects[1].Where[0]) != render.Superset {
			t.Errorf("%s: an unfit condition is misjudged: %v", d, err)
		}
	}
}
