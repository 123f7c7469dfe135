package api

import (
	"database/sql"
	"encoding/json"
	"math"
	"net/netip"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/lib/pq"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestArgumentsOfOtherDriversPassThroughToPostgres(t *testing.T) {
	t.Parallel()
	home := harness.NewMember(t, "home", harness.Postgres)
	type id int32
	for _, dsn := range []string{home.URL, "pgx:" + home.URL} {
		db, err := sql.Open("mediator", "home="+dsn)
		harness.Check(t, err)
		m := harness.Adopt(t, db)
		for _, c := range []struct {
			query string
			arg   any
			want  string
		}{
			{"2 = ANY($1)", []int{1, 2}, "true"},
			{"2 = ANY($1)", []id{1, 3}, "false"},
			{"2 = ANY($1)", []int64{}, "false"},
			{"2 = ANY($1)", []int64(nil), "NULL"},
			{"2 = ANY($1)", pq.Array([]int{2}), "true"},
			{"($1::text[])[2]", []string{"a", `b,"\}`}, `b,"\}`},
			{"$1::numeric", uint64(math.MaxUint64), "18446744073709551615"},
			{"$1::jsonb ->> 'k'", json.RawMessage(`{"k": "v"}`), "v"},
			{"$1::jsonb ->> 'k'", json.RawMessage(nil), "NULL"},
			{"$1::jsonb ->> 'k'", map[string]int{"k": 1}, "1"},
			{"$1::bytea", json.RawMessage(`"\n"`), `"\n"`},
			{"host($1::inet)", netip.MustParseAddr("10.0.0.1"), "10.0.0.1"},
			{"$1::text", (*sql.NullString)(nil), "NULL"},
			{"@a::int - @b::int", pgx.NamedArgs{"b": 1, "a": 3}, "2"},
		} {
			m.ExpectWith(t, "SELECT "+c.query, []any{c.arg}, c.want)
		}
		m.ExpectWith(t, "SELECT $1::int", []any{pgx.QueryExecModeSimpleProtocol, 1}, "1")
		m.Verbatim("home").ExpectWith(t, "SELECT $1::int", []any{pgx.QueryExecModeExec, 1}, "1")
		_, err = m.Try(t.Context(), "SELECT $1::jsonb", map[string]any{"k": math.NaN()})
		harness.ExpectError(t, "a map that is not JSON", err, "NaN")
	}
}

func TestArgumentsReachEveryKindOfMember(t *testing.T) {
	t.Parallel()
	for _, dialect := range harness.ServerKinds {
		harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
			f := fixture.NewFamily(t, k, "mediator.dialect="+dialect.Name)
			f.Away.Exec(t, "CREATE TABLE doc (pid bigint, body json, note varchar(20))")
			note := "n"
			f.Exec(t, "INSERT INTO doc VALUES (?, ?, ?)", uint64(1), json.RawMessage(`[1]`), &note)
			f.Exec(t, "INSERT INTO doc VALUES (:pid, :body, :note)",
				sql.Named("note", `"m"`), sql.Named("body", sql.NullString{}), sql.Named("pid", sql.Null[uint8]{V: 2, Valid: true}))
			const query = "SELECT d.* FROM parent p JOIN doc d ON d.pid = p.id WHERE p.id < CAST(? AS decimal(20)) AND d.note = ?"
			f.ExpectWith(t, query, []any{uint64(math.MaxUint64), &note}, "1|[1]|n")
			f.ExpectWith(t, query, []any{sql.NullInt32{Int32: 3, Valid: true}, json.RawMessage(`"m"`)}, `2|NULL|"m"`)
			_, err := f.Try(t.Context(), query, 1, struct{}{})
			harness.ExpectError(t, "a struct", err, "argument 2", "struct")
		})
	}
}

func TestTheMySQLDialectDeliversItsDriversTypes(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "mediator.dialect=mysql")
	f.Home.Exec(t, "ALTER TABLE parent ADD active boolean DEFAULT true")
	var name json.RawMessage
	var active int
	harness.Check(t, f.DB.QueryRow("SELECT name, active FROM parent WHERE id = 1").Scan(&name, &active))
	if string(name) != "ann" || active != 1 {
		t.Errorf("read %q and %d, want ann and 1", name, active)
	}
}
