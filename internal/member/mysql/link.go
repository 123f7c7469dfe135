package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"reflect"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
)

// identity is a connection's number, and the run of the server that gave it out.
// After a restart or a failover, the same number is somebody else's.
type identity struct {
	id  uint64
	run string
	// mariaDB is the kind of that server.
	mariaDB bool
}

// The high bits of UUID_SHORT() hold the time at which the server started.
const identitySQL = "SELECT CONCAT(CONNECTION_ID()), CONCAT_WS(':', HEX(@@hostname), @@port, UUID_SHORT() >> 24), VERSION() LIMIT 1"

// newConnector calls prepare on each new connection.
func newConnector(base driver.Connector, prepare func(context.Context, member.Fresh) error) driver.Connector {
	return wire.NewConnector(base.Driver(), func(ctx context.Context) (*wire.Link, error) {
		conn, who, err := connect(ctx, base)
		if err != nil {
			return nil, err
		}
		if err := prepare(ctx, conn); err != nil {
			conn.Close()
			return nil, err
		}
		return &wire.Link{Driver: conn, Stop: func(ctx context.Context) { kill(ctx, base, who) }, Cut: cutter(conn)}, nil
	})
}

// connect gives no identity where the server will not tell it.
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
	if err != nil && errorNumber(err) == 0 {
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

// cutter closes conn's socket, which the driver does not export. A dial function
// of ours would have it, but would displace those that applications register.
func cutter(conn driver.Conn) func() {
	field := reflect.Indirect(reflect.ValueOf(conn)).FieldByName("rawConn")
	if !field.IsValid() || field.Type() != reflect.TypeFor[net.Conn]() {
		return func() {}
	}
	socket := *(*net.Conn)(field.Addr().UnsafePointer())
	return func() { socket.Close() }
}
