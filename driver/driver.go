package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/mediator/mediator/internal/engine"
)

func init() { sql.Register("mediator", mediator{}) }

// mediator is the registered driver. Its engine is set only when a Connector returns it.
type mediator struct{ engine *engine.Engine }

// Engine implements engine.Owner.
func (d mediator) Engine() *engine.Engine { return d.engine }

// OpenConnector implements driver.DriverContext.
func (mediator) OpenConnector(dsn string) (driver.Connector, error) {
	c, err := openConnector(dsn)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func openConnector(dsn string) (*Connector, error) {
	c, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return NewConnector(c)
}

// ParseDSN turns a DSN into a [Config]. A program can then add what a DSN cannot say,
// such as a logger, and pass the result to [NewConnector].
func ParseDSN(dsn string) (Config, error) {
	c, err := parseDSN(dsn)
	if err != nil {
		return Config{}, fmt.Errorf("mediator: DSN: %w", err)
	}
	return c, nil
}

// Open implements driver.Driver, for wrappers that do not use connectors. The connection
// gets an engine of its own, so it shares no pool, plan or index with others.
func (mediator) Open(dsn string) (driver.Conn, error) {
	c, err := openConnector(dsn)
	if err != nil {
		return nil, err
	}
	session, err := c.engine.Connect(context.Background())
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &conn{session: session, owned: c}, nil
}

// Connector holds what the connections of one sql.DB share: members' pools,
// plans and join indexes. Pass it to sql.OpenDB, whose Close closes it.
type Connector struct{ engine *engine.Engine }

// NewConnector checks c and returns a Connector for it. It does not connect to any member.
func NewConnector(c Config) (*Connector, error) {
	e, err := engine.New(c.internal())
	if err != nil {
		return nil, fmt.Errorf("mediator: %w", err)
	}
	return &Connector{e}, nil
}

// Connect implements driver.Connector.
func (c *Connector) Connect(ctx context.Context) (driver.Conn, error) {
	session, err := c.engine.Connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("mediator: %w", err)
	}
	return &conn{session: session}, nil
}

// Driver implements driver.Connector.
func (c *Connector) Driver() driver.Driver { return mediator{c.engine} }

// Close stops the join indexes and closes the members that it opened. Without
// a store it also removes the indexes' triggers.
func (c *Connector) Close() error { return c.engine.Close() }
