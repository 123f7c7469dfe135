package dialects

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/mock"
	"github.com/mediator/mediator/internal/syntax"
)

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

// Capture makes the capture of a member. It installs nothing.
func Capture(m *member.Member) capture.Capture {
	m = m.ForCapture()
	c := kindOfSyntax(m.Syntax).newCapture(m)
	if m.Wired() {
		return capture.GuardStalls(m, c)
	}
	return c
}

// WithoutDatabase returns a member without a database, which can only rate and render.
func WithoutDatabase(d syntax.Dialect) *member.Member {
	m, _ := member.New(member.Spec{Name: d.String()}, kindOfSyntax(d).newKind(), nil) // Only a pool can fail.
	return m
}

var schemePattern = regexp.MustCompile(`^([\w./+-]+):`)

func connect(s member.Spec) (dml.Kind, *member.Pool, error) {
	match := schemePattern.FindStringSubmatch(s.DSN)
	switch {
	case s.MaxConns < 0:
		return nil, nil, errors.New("max_conns must not be negative")
	case s.DB != nil && s.DSN != "":
		return nil, nil, errors.New("it has both a DSN and a database handle")
	case s.DB != nil:
		k, err := choose(s, driverPath(s.DB))
		if err != nil {
			return nil, nil, err
		}
		return k.newKind(), nil, nil
	case match == nil:
		return nil, nil, errors.New("the DSN has no scheme: " + schemeAdvice)
	case strings.EqualFold(match[1], "jdbc"):
		return nil, nil, errors.New("the DSN is a JDBC URL: leave out jdbc: and the parameters that only Java's drivers know")
	}
	scheme := match[1]
	connecting := kindNamed(scheme)
	if connecting != nil {
		scheme = strings.ToLower(scheme)
	} else if _, err := member.Registered(scheme, ""); err != nil {
		// What stands before the colon may be a user or a host.
		return nil, nil, fmt.Errorf("%w; if the DSN has no scheme: %s", err, schemeAdvice)
	}
	k, err := choose(s, scheme)
	if err != nil {
		return nil, nil, err
	}
	// The scheme says how to connect, even where the dialect is set to another.
	connecting = cmp.Or(connecting, k)
	newDriver := connecting.newKind
	if s.ReadOnly && connecting.newReadOnly != nil {
		newDriver = connecting.newReadOnly
	}
	pool, err := newDriver().Connect(scheme, s.DSN)
	return k.newKind(), pool, err
}

func driverPath(db *sql.DB) string {
	t := reflect.TypeOf(db.Driver())
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath()
}

// choose returns the kind that the spec names, or else the one that the driver implies.
func choose(s member.Spec, driver string) (*kind, error) {
	if s.Dialect != "" {
		if k := kindNamed(s.Dialect); k != nil {
			return k, nil
		}
		return nil, fmt.Errorf("unknown dialect %q; use %s", s.Dialect, dialectNames)
	}
	if k := kindOfDriver(driver); k != nil {
		return k, nil
	}
	return nil, fmt.Errorf("the driver %s implies no dialect; set %s.dialect to %s", driver, s.Name, dialectChoices)
}
