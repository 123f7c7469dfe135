package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
)

// identity is a connection's number, and the run of the server that gave it out.
// After a restart or a failover, the same number is somebody else's.
type identity struct {
	id  uint64
	run string
	// mariaDB is set if that server is MariaDB.
	mariaDB bool
}

// The high bits of UUID_SHORT() hold the time at which the server started.
const identitySQL = "SELECT CONCAT(CONNECTION_ID()), CONCAT_WS(':', HEX(@@hostname), @@port, UUID_SHORT() >> 24), VERSION() LIMIT 1"

// maxKillers bounds the connections that end others, so that a wave of timeouts cannot fill the
// server.
const maxKillers = 4

// newConnector calls prepare on each new connection.
func newConnector(base driver.Connector, prepare func(context.Context, member.DriverConn) error) *wire.Connector {
	killers := semaphore.NewWeighted(maxKillers)
	return wire.NewConnector(base.Driver(), func(ctx context.Context) (*wire.Link, error) {
		conn, who, err := connect(ctx, base)
		if err != nil {
			return nil, err
		}
		if err := prepare(ctx, conn); err != nil {
			conn.Close()
			return nil, err
		}
		capacity, err := askCapacity(func(query string) ([]string, error) { return member.FirstRow(ctx, conn, query) })
		if err != nil && !conn.IsValid() {
			conn.Close()
			return nil, err
		}
		stop := func(ctx context.Context) {
			if killers.Acquire(ctx, 1) == nil {
				defer killers.Release(1)
				kill(ctx, base, who)
			}
		}
		return &wire.Link{Driver: conn, Stop: stop, Cut: cutter(conn), Capacity: capacity}, nil
	}, isFull)
}

// connect opens a connection. Its identity is zero if the server will not tell it.
func connect(ctx context.Context, base driver.Connector) (wire.Driver, identity, error) {
	opened, err := base.Connect(ctx)
	if err != nil {
		return nil, identity{}, err
	}
	conn, ok := opened.(wire.Driver)
	if !ok {
		opened.Close()
		return nil, identity{}, errors.New("this version of go-sql-driver/mysql is not supported")
	}
	who, err := identify(ctx, conn)
	if err != nil && ErrorNumber(err) == 0 {
		conn.Close()
		return nil, identity{}, err
	}
	return conn, who, nil
}

func identify(ctx context.Context, conn wire.Driver) (identity, error) {
	row, err := member.FirstRow(ctx, conn, identitySQL)
	if err != nil {
		return identity{}, err
	}
	who := identity{run: row[1], mariaDB: strings.Contains(row[2], "MariaDB")}
	_, err = fmt.Sscanf(row[0], "%d", &who.id)
	return who, err
}

// cutter returns a function that closes conn's socket, which the driver does not export. A dial
// function of ours would know the socket, but would displace those that applications register.
func cutter(conn driver.Conn) func() {
	field := reflect.Indirect(reflect.ValueOf(conn)).FieldByName("rawConn")
	if !field.IsValid() || field.Type() != reflect.TypeFor[net.Conn]() {
		return func() {}
	}
	socket := *(*net.Conn)(field.Addr().UnsafePointer())
	return func() { socket.Close() }
}
