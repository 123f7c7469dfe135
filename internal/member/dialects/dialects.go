// Package dialects opens members of every kind.
package dialects

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/mock"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/member/sqlite"
	"github.com/mediator/mediator/internal/syntax"
)

var kinds = map[string]func() dml.Kind{
	"postgres": postgres.New, "postgresql": postgres.New, "mysql": mysql.New, "mariadb": mysql.New, "sqlite": sqlite.New, "sqlite3": sqlite.New,
}

// Open checks the spec and makes its member. It connects to nothing.
func Open(s member.Spec) (*member.Member, error) {
	d, pool, err := connect(s)
	if err != nil {
		return nil, &member.Error{Member: s.Name, Err: err}
	}
	if strings.HasPrefix(s.DSN, "sqlmock:") || s.DB != nil && strings.Contains(driverPath(s.DB), "sqlmock") {
		s.Server = mock.New(s.Name, d)
	}
	return member.New(s, d, pool)
}

// Pushdown gives a member without a database, which can only rate and render.
func Pushdown(d syntax.Dialect) *member.Member {
	m, _ := member.New(member.Spec{Name: d.String()}, kinds[d.String()](), nil) // Only a pool can fail.
	return m
}

const schemeAdvice = "it must start with postgres://, mysql://, sqlite: or the name of a registered driver and a colon, " +
	"as in postgres:host=db user=app or mysql:app@tcp(db)/sales"

var schemePattern = regexp.MustCompile(`^([\w./+-]+):`)

func connect(s member.Spec) (dml.Kind, *member.Pool, error) {
	match := schemePattern.FindStringSubmatch(s.DSN)
	switch {
	case s.MaxConns < 0:
		return nil, nil, errors.New("max_conns must not be negative")
	case s.DB != nil && s.DSN != "":
		return nil, nil, errors.New("it has both a DSN and a database handle")
	case s.DB != nil:
		d, err := choose(s, driverPath(s.DB))
		return d, nil, err
	case match == nil:
		return nil, nil, errors.New("the DSN has no scheme: " + schemeAdvice)
	case strings.EqualFold(match[1], "jdbc"):
		return nil, nil, errors.New("the DSN is a JDBC URL: leave out jdbc: and the parameters that only Java's drivers know")
	}
	scheme := match[1]
	if kinds[strings.ToLower(scheme)] != nil {
		scheme = strings.ToLower(scheme)
	} else if _, err := member.Registered(scheme, ""); err != nil {
		// What stands before the colon may be a user or a host.
		return nil, nil, fmt.Errorf("%w; if the DSN has no scheme: %s", err, schemeAdvice)
	}
	d, err := choose(s, scheme)
	if err != nil {
		return nil, nil, err
	}
	// The scheme says how to connect, even where the dialect is set to another.
	server := d
	if kinds[scheme] != nil {
		server = kinds[scheme]()
	}
	if s.ReadOnly && server.Syntax() == syntax.SQLite {
		server = sqlite.NewReadOnly()
	}
	pool, err := server.Connect(scheme, s.DSN)
	return d, pool, err
}

func driverPath(db *sql.DB) string {
	t := reflect.TypeOf(db.Driver())
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// hints are the parts of drivers' names and import paths that imply a dialect.
var hints = []struct{ part, kind string }{
	{"sqlite", "sqlite"}, {"mysql", "mysql"}, {"mariadb", "mysql"},
	{"postgres", "postgres"}, {"lib/pq", "postgres"}, {"pgx", "postgres"}, {"pgdriver", "postgres"}, {"sqlmock", "postgres"},
}

func choose(s member.Spec, driver string) (dml.Kind, error) {
	kind := strings.ToLower(s.Dialect)
	for _, h := range hints {
		if kind == "" && strings.Contains(driver, h.part) {
			kind = h.kind
		}
	}
	if kind == "" {
		return nil, fmt.Errorf("the driver %s implies no dialect; set %s.dialect to postgres, mysql or sqlite", driver, s.Name)
	}
	if kinds[kind] == nil {
		return nil, fmt.Errorf("unknown dialect %q; use postgres, mysql, mariadb or sqlite", s.Dialect)
	}
	return kinds[kind](), nil
}
