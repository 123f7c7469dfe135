package postgres

import (
	"context"
	"database/sql/driver"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/member/wire"
)

// link is a connection of lib/pq, and the dialer of that connection alone.
type link struct {
	wire.Driver
	// watches are empty results that stay open. While they are, lib/pq watches their contexts, and
	// sends a cancel request when one ends. There is no other way to make it send one.
	watches []driver.Rows
	cancels []context.CancelFunc

	// life closes every socket of the link when it ends.
	life context.Context
	end  context.CancelFunc
	// socket is the one that carries the statements.
	socket net.Conn
	// stopping is set before a cancel request is dialled, and told is signalled after it.
	stopping atomic.Bool
	told     chan struct{}
}

func newLink() *link {
	l := &link{told: make(chan struct{}, wire.Stops)}
	l.life, l.end = context.WithCancel(context.Background())
	return l
}

// newConnector calls pin on each new connection that has a session of its own.
func newConnector(base *pq.Connector, s *poolerSensor, pin func(member.DriverConn) error) *wire.Connector {
	return wire.NewConnector(base.Driver(), func(ctx context.Context) (*wire.Link, error) {
		l := newLink()
		spare := context.AfterFunc(ctx, l.end)
		made := &wire.Link{Driver: l, Stop: l.stop, Cut: func() { l.socket.Close() }, SlowClose: true}
		err := l.connect(ctx, *base)
		if err == nil {
			if made.Capacity, err = l.prepare(ctx, base, s, pin); err != nil {
				l.Close()
			}
		}
		if !spare() && err == nil {
			l.Close()
			err = ctx.Err()
		}
		if err != nil {
			l.end()
			return nil, err
		}
		return made, nil
	}, isFull)
}

func (l *link) connect(ctx context.Context, connector pq.Connector) error {
	connector.Dialer(l)
	conn, err := connector.Connect(ctx)
	if err != nil {
		return err
	}
	var ok bool
	if l.Driver, ok = conn.(wire.Driver); !ok {
		conn.Close()
		return errVersion
	}
	return nil
}

// prepare learns what is at the other end, and fits the link to it.
func (l *link) prepare(ctx context.Context, base *pq.Connector, s *poolerSensor, pin func(member.DriverConn) error) (gate.Capacity, error) {
	own, err := internalsOf(l.Driver)
	if err != nil {
		return gate.Capacity{}, err
	}
	pid, capacity, err := askCapacity(l.firstRow)
	if err != nil && !l.IsValid() {
		return capacity, err
	}
	if err != nil {
		pid, _ = l.backend(ctx) // A server that will not tell is assumed to have no pooler.
	}
	// A pooler greets its clients with a number of its own making.
	if err := s.look(ctx, l, base, pid != "" && pid != strconv.Itoa(*own.pid)); err != nil {
		return capacity, err
	}
	if s.Shares() {
		// The pooler's clients are not the server's, and it queues them itself.
		capacity = gate.Capacity{Server: gate.Usage{Limit: capacity.Server.Limit}}
		l.Driver = share(l.Driver, own)
	} else if err := pin(l); err != nil {
		return capacity, err
	}
	return capacity, l.watch()
}

// firstRow needs no context, since the whole link ends if the dial's context does.
func (l *link) firstRow(query string) ([]string, error) {
	return member.FirstRow(context.Background(), l, query)
}

func (l *link) watch() error {
	for range wire.Stops {
		watched, cancel := context.WithCancel(context.Background())
		l.cancels = append(l.cancels, cancel)
		watch, err := l.QueryContext(watched, ";", nil)
		if err != nil {
			return err
		}
		l.watches = append(l.watches, watch)
	}
	return nil
}

func (l *link) stop(ctx context.Context) {
	l.stopping.Store(true)
	l.cancels[0]()
	l.cancels = l.cancels[1:]
	select {
	case <-l.told:
	case <-ctx.Done():
	}
}

func (l *link) Close() error {
	defer l.end()
	for _, watch := range l.watches {
		watch.Close()
	}
	return l.Driver.Close()
}

func (l *link) Dial(network, address string) (net.Conn, error) {
	return l.DialContext(l.life, network, address)
}

func (l *link) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(l.life, timeout)
	defer cancel()
	return l.DialContext(ctx, network, address)
}

func (l *link) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.life, cancel)()
	conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
	request := l.stopping.Load()
	if err != nil {
		if request {
			l.told <- struct{}{}
		}
		return nil, err
	}
	context.AfterFunc(l.life, func() { conn.Close() })
	if request {
		return requestSocket{conn, sync.OnceFunc(func() { l.told <- struct{}{} })}, nil
	}
	l.socket = conn
	return ownSocket{conn, &l.stopping}, nil
}

type requestSocket struct {
	net.Conn
	closed func()
}

func (s requestSocket) Close() error {
	defer s.closed()
	return s.Conn.Close()
}

// ownSocket sends nothing after a cancel request. The server ignores one that
// finds it idle, as between preparing a statement and running it.
type ownSocket struct {
	net.Conn
	stopping *atomic.Bool
}

func (s ownSocket) Write(data []byte) (int, error) {
	if s.stopping.Load() {
		return 0, net.ErrClosed
	}
	return s.Conn.Write(data)
}
