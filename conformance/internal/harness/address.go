package harness

import (
	"math/rand/v2"
	"net"
	"path/filepath"
	"strconv"
	"testing"
)

// FreePort returns a loopback port for a server. It lies below the ports that the
// kernel gives to clients, one of which might take it before the server does.
func FreePort() string {
	for {
		port := strconv.Itoa(10000 + rand.N(5000))
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			l.Close()
			return port
		}
	}
}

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

// Unreachable returns m at a place where no database is.
func (m Member) Unreachable(t *testing.T) Member {
	t.Helper()
	if m.Kind == SQLite {
		m.URL = "sqlite:" + filepath.Join(t.TempDir(), "missing", "test.db")
		return m
	}
	return m.at(t, ClosedAddress(t))
}

// at changes the address in m's URL. Its DB still reaches the server directly.
func (m Member) at(t testing.TB, address string) Member {
	u := m.ParsedURL(t)
	u.Host = address
	m.URL = u.String()
	return m
}
