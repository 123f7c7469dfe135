package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lib/pq/oid"

	"github.com/mediator/mediator/internal/member/wire"
)

// sharedConn is a connection through a pooler in transaction mode, where each round trip outside a
// transaction may meet another session. With binary_parameters, lib/pq sends a statement in one
// round trip, but does not learn its parameters' types. sharedConn learns them where they matter,
// so that arguments mean what they do on a direct connection.
type sharedConn struct {
	wire.Driver
	state internals
	// asIs is set if the DSN itself has binary_parameters, and so has chosen what arguments mean.
	asIs bool
}

func share(d wire.Driver, state internals) *sharedConn {
	c := &sharedConn{Driver: d, state: state, asIs: state.config.BinaryParameters}
	state.config.BinaryParameters = true
	// Other clients may have left statements in the sessions, under small numbers.
	*state.lastName = math.MaxInt/4 + rand.IntN(math.MaxInt/4)
	return c
}

func (c *sharedConn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, binary := arg.Value.(interface{ BinaryValue() ([]byte, error) }); binary && !c.asIs {
		return driver.ErrSkip
	}
	return c.Driver.CheckNamedValue(arg)
}

func (c *sharedConn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	args, err := c.typed(ctx, text, args)
	if err != nil {
		return nil, err
	}
	return c.Driver.QueryContext(ctx, text, args)
}

func (c *sharedConn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	args, err := c.typed(ctx, text, args)
	if err != nil {
		return nil, err
	}
	return c.Driver.ExecContext(ctx, text, args)
}

// typed sends bytes to the parameters of type bytea, and text to all others. For those, the server
// would take bytes for a value's binary form.
func (c *sharedConn) typed(ctx context.Context, text string, args []driver.NamedValue) ([]driver.NamedValue, error) {
	if c.asIs || !slices.ContainsFunc(args, dependsOnType) {
		return args, nil
	}
	types, err := c.describe(ctx, text)
	if err != nil {
		return nil, err
	}
	args = slices.Clone(args)
	for i := range min(len(args), len(types)) {
		switch v := args[i].Value.(type) {
		case []byte:
			if v != nil && types[i] != oid.T_bytea {
				args[i].Value = string(v)
			}
		case string:
			if types[i] == oid.T_bytea {
				args[i].Value = append([]byte{}, v...)
			}
		}
	}
	return args, nil
}

// dependsOnType reports whether an argument means one thing as text and another as bytes.
func dependsOnType(arg driver.NamedValue) bool {
	switch v := arg.Value.(type) {
	case []byte:
		return v != nil
	case string:
		return strings.ContainsAny(v, "\\\x00") || !utf8.ValidString(v)
	}
	return false
}

// describe prepares a statement and closes it. A transaction keeps the two in one session.
func (c *sharedConn) describe(ctx context.Context, text string) (_ []oid.Oid, err error) {
	if !c.state.inTransaction() {
		if _, err := c.Driver.ExecContext(ctx, "BEGIN", nil); err != nil {
			return nil, err
		}
		defer func() {
			if _, failure := c.Driver.ExecContext(ctx, "ROLLBACK", nil); err == nil {
				err = failure
			}
		}()
	}
	prepared, err := c.Driver.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	types, err := parameterTypes(prepared)
	return types, errors.Join(err, prepared.Close())
}

// PrepareContext checks the statement, which is then sent whole for each run.
func (c *sharedConn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	types, err := c.describe(ctx, text)
	if err != nil {
		return nil, err
	}
	return sharedStmt{c, text, len(types)}, nil
}

type sharedStmt struct {
	conn   *sharedConn
	text   string
	inputs int
}

var errNoContext = errors.New("a statement needs a context")

func (s sharedStmt) Close() error { return nil }

func (s sharedStmt) NumInput() int { return s.inputs }

// Exec and Query are never called, since database/sql prefers ExecContext and QueryContext.
func (s sharedStmt) Exec([]driver.Value) (driver.Result, error) { return nil, errNoContext }

func (s sharedStmt) Query([]driver.Value) (driver.Rows, error) { return nil, errNoContext }

func (s sharedStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s sharedStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}
