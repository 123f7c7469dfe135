package api

import (
	"errors"
	"slices"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestFaultsHaveTheCodesOfTheApplicationsDialect(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		m := harness.NewMember(t, "shop", k, "CREATE TABLE maker (id integer PRIMARY KEY)", "INSERT INTO maker VALUES (1)",
			"CREATE TABLE item (id integer PRIMARY KEY, maker integer NOT NULL, n integer CHECK (n > 0), FOREIGN KEY (maker) REFERENCES maker (id))",
			"INSERT INTO item VALUES (1, 1, 1)")
		stillReferenced := uint16(1451)
		if k == harness.SQLite {
			m.URL += "?_pragma=foreign_keys(1)"
			// SQLite does not say which side of a foreign key has failed.
			stillReferenced = 1452
		}
		postgresApp, mysqlApp := harness.Open(t, "", m), harness.Open(t, harness.MySQLDialect, m)
		for _, c := range []struct {
			statement, state string
			numbers          []uint16
		}{
			{"INSERT INTO item VALUES (1, 1, 1)", "23505", []uint16{1062}},
			{"INSERT INTO item VALUES (2, 9, 1)", "23503", []uint16{1452}},
			{"DELETE FROM maker", "23503", []uint16{stillReferenced}},
			{"INSERT INTO item VALUES (2, NULL, 1)", "23502", []uint16{1048}},
			{"INSERT INTO item VALUES (2, 1, 0)", "23514", []uint16{3819, 4025}},
		} {
			err := postgresApp.Attempt(t.Context(), c.statement)
			harness.ExpectState(t, err, c.state)
			if pgx, ok := errors.AsType[*pgconn.PgError](err); !harness.WrapsDriverError(err, k) || k != harness.Postgres && (!ok || pgx.Code != c.state) {
				t.Errorf("%s\n%#v does not lead to the member's error and to one of pgx", c.statement, err)
			}

			err = mysqlApp.Attempt(t.Context(), c.statement)
			harness.ExpectError(t, c.statement, err, "member shop: ")
			if own, ok := errors.AsType[*mysql.MySQLError](err); !ok || !slices.Contains(c.numbers, own.Number) {
				t.Errorf("%s\nerror %v, want a number of %d", c.statement, err, c.numbers)
			}
			// GORM asserts the type of these.
			_, bare := err.(*mysql.MySQLError) //nolint:errorlint // That is the point.
			if keyed := c.state == "23505" || c.state == "23503"; keyed && !bare || !keyed && !harness.WrapsDriverError(err, k) {
				t.Errorf("%s\ngave %#v", c.statement, err)
			}
		}
	})
}

func TestValuesThatDoNotFitHaveCodes(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		m := harness.Open(t, "", harness.NewMember(t, "shop", k, "CREATE TABLE item (n smallint, s varchar(2))")).Verbatim("shop")
		harness.ExpectState(t, m.Attempt(t.Context(), "INSERT INTO item VALUES (1, 'abc')"), "22001")
		harness.ExpectState(t, m.Attempt(t.Context(), "INSERT INTO item VALUES (99999, 'a')"), "22003")
	})
}
