package harness

import (
	"net"
	"sync"
	"testing"
)

// Proxy stands between its callers and a server on loopback, so that a test can
// count, delay or cut off their traffic without touching the server.
type Proxy struct {
	address string

	mu      sync.Mutex
	changed *sync.Cond
	conns   map[net.Conn]struct{}
	// down refuses every caller, and stalled holds all bytes back.
	down, stalled bool
	// sent counts the server's bytes. They wait once it passes a limit above 0.
	sent, limit int
}

// Relay copies data both ways between a caller and the server, until either hangs up.
type Relay func(caller, server net.Conn)

// NewProxy starts a proxy for the server at an address.
func NewProxy(t testing.TB, server string) *Proxy { return startProxy(t, server, nil) }

// Proxied returns m as it is reached through a new proxy.
func (m Member) Proxied(t testing.TB) (Member, *Proxy) {
	t.Helper()
	p := NewProxy(t, m.ParsedURL(t).Host)
	return m.at(t, p.address), p
}

// ProxiedBy returns m as it is reached through a proxy that leaves the copying to relay.
func (m Member) ProxiedBy(t testing.TB, relay Relay) Member {
	t.Helper()
	return m.at(t, startProxy(t, m.ParsedURL(t).Host, relay).address)
}

func startProxy(t testing.TB, server string, relay Relay) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	p := &Proxy{address: listener.Addr().String(), conns: map[net.Conn]struct{}{}}
	p.changed = sync.NewCond(&p.mu)
	if relay == nil {
		relay = p.relay
	}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(caller, server, relay) })
		}
	})
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
		running.Wait()
	})
	return p
}

func (p *Proxy) serve(caller net.Conn, address string, relay Relay) {
	defer p.forget(caller)
	if !p.admit(caller) {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer p.forget(server)
	if p.admit(server) {
		relay(caller, server)
	}
}

// admit notes a connection for Cut to close, and reports whether it may be used.
func (p *Proxy) admit(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[conn] = struct{}{}
	return !p.down
}

func (p *Proxy) forget(conn net.Conn) {
	conn.Close()
	p.change(func() { delete(p.conns, conn) })
}

func (p *Proxy) relay(caller, server net.Conn) {
	var requests sync.WaitGroup
	requests.Go(func() { p.copy(server, caller, false) })
	p.copy(caller, server, true)
	requests.Wait()
}

// copy ends when either side hangs up, which is no failure here.
func (p *Proxy) copy(to, from net.Conn, fromServer bool) {
	defer to.Close()
	data := make([]byte, 32<<10)
	for {
		n, err := from.Read(data)
		p.awaitPassage(n, fromServer)
		if err != nil {
			return
		}
		if _, err := to.Write(data[:n]); err != nil {
			return
		}
	}
}

// awaitPassage counts n bytes, and waits for as long as they are held back.
func (p *Proxy) awaitPassage(n int, fromServer bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fromServer {
		p.sent += n
	}
	for p.stalled || fromServer && p.pastLimitLocked() {
		p.changed.Wait()
	}
}

func (p *Proxy) pastLimitLocked() bool { return !p.down && p.limit > 0 && p.sent > p.limit }

// change runs do under the lock, and wakes the copies that wait.
func (p *Proxy) change(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
	p.changed.Broadcast()
}

// Address is where callers reach the proxy.
func (p *Proxy) Address() string { return p.address }

// BytesSent counts the bytes that have come from the server.
func (p *Proxy) BytesSent() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sent
}

// HoldAfter lets n more of the server's bytes through, and delays the rest until Resume.
func (p *Proxy) HoldAfter(n int) { p.change(func() { p.limit = p.sent + n }) }

// AwaitHold waits until the limit of HoldAfter is reached.
func (p *Proxy) AwaitHold(t testing.TB) {
	t.Helper()
	Eventually(t, "the proxy holds an answer back", func() string {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !p.pastLimitLocked() {
			return "too little has come from the server"
		}
		return ""
	})
}

// Stall holds all bytes back, both ways, until Resume.
func (p *Proxy) Stall() { p.change(func() { p.stalled = true }) }

// Cut hangs up on every caller until Resume. The port stays taken, so that no
// other test's proxy answers there.
func (p *Proxy) Cut() {
	p.change(func() {
		p.down, p.stalled = true, false
		for conn := range p.conns {
			conn.Close()
		}
	})
}

// Resume undoes Cut, Stall and HoldAfter.
func (p *Proxy) Resume() { p.change(func() { p.down, p.stalled, p.limit = false, false, 0 }) }
