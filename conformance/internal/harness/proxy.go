package harness

import (
	"io"
	"net"
	"path/filepath"
	"sync"
	"testing"
)

// Proxy stands between a mediator and one member of a shared server, so that a
// test can count, delay or cut off that member's answers alone.
type Proxy struct {
	server string
	relays sync.WaitGroup

	mu      sync.Mutex
	changed *sync.Cond
	conns   []net.Conn
	down    bool
	// sent counts the server's bytes. They wait once it passes a limit above 0.
	sent, limit int
}

// Proxied returns m as it is reached through a new proxy.
func (m Member) Proxied(t testing.TB) (Member, *Proxy) { return m.ProxiedBy(t, nil) }

// ProxiedBy is proxied with copying, if not nil, in place of the proxy's own.
func (m Member) ProxiedBy(t testing.TB, copying func(caller, server net.Conn)) (Member, *Proxy) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	u := m.ParsedURL(t)
	p := &Proxy{server: u.Host}
	p.changed = sync.NewCond(&p.mu)
	if copying == nil {
		copying = p.copy
	}
	p.relays.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.relays.Go(func() { p.relay(conn, copying) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
		p.relays.Wait()
	})
	u.Host = listener.Addr().String()
	m.URL = u.String()
	return m, p
}

// Unreachable returns m at a place where no database is.
func (m Member) Unreachable(t *testing.T) Member {
	t.Helper()
	if m.Kind == SQLite {
		m.URL = "sqlite:" + filepath.Join(t.TempDir(), "missing", "test.db")
		return m
	}
	u := m.ParsedURL(t)
	u.Host = ClosedAddress(t)
	m.URL = u.String()
	return m
}

func (p *Proxy) relay(caller net.Conn, copying func(caller, server net.Conn)) {
	defer caller.Close()
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	defer server.Close()
	if p.admit(caller, server) {
		copying(caller, server)
	}
}

func (p *Proxy) copy(caller, server net.Conn) {
	// A copy ends when either side hangs up, which is no failure here.
	p.relays.Go(func() {
		_, _ = io.Copy(server, caller)
		server.Close()
	})
	_, _ = io.Copy(io.MultiWriter(p, caller), server)
}

func (p *Proxy) admit(conns ...net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns = append(p.conns, conns...)
	return !p.down
}

// Write counts bytes on their way from the server, and holds them back.
func (p *Proxy) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent += len(data)
	for p.holdsLocked() {
		p.changed.Wait()
	}
	return len(data), nil
}

func (p *Proxy) holdsLocked() bool { return !p.down && p.limit > 0 && p.sent > p.limit }

func (p *Proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
	p.changed.Broadcast()
}

func (p *Proxy) BytesSent() (n int) {
	p.locked(func() { n = p.sent })
	return n
}

// HoldAfter lets n more bytes through, and delays the rest until resume.
func (p *Proxy) HoldAfter(n int) { p.locked(func() { p.limit = p.sent + n }) }

func (p *Proxy) AwaitHold(t testing.TB) {
	t.Helper()
	Eventually(t, "the proxy holds an answer back", func() (complaint string) {
		p.locked(func() {
			if !p.holdsLocked() {
				complaint = "too little has come from the server"
			}
		})
		return complaint
	})
}

// Cut hangs up on every caller until resume. The port stays taken, so that no
// other test's proxy answers there.
func (p *Proxy) Cut() {
	p.locked(func() {
		for _, conn := range p.conns {
			conn.Close()
		}
		p.conns, p.down = nil, true
	})
}

func (p *Proxy) Resume() { p.locked(func() { p.down, p.limit = false, 0 }) }

// ClosedAddress returns a loopback address that refuses connections. It is the
// calling end of a connection, so no server can take it during the test.
func ClosedAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	t.Cleanup(func() { listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	Check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}
