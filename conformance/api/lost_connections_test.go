package api

import (
	"bytes"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// writerFunc looks at the bytes that a proxy copies.
type writerFunc func([]byte) error

func (w writerFunc) Write(data []byte) (int, error) { return len(data), w(data) }

// losingReply hangs up in place of the reply to a request that holds mark, once
// for each time that armed is set.
func losingReply(mark string, armed *atomic.Bool) harness.Relay {
	return func(caller, server net.Conn) {
		var marked atomic.Bool
		sent := make(chan struct{})
		go func() {
			defer close(sent)
			defer server.Close()
			_, _ = io.Copy(io.MultiWriter(writerFunc(func(data []byte) error {
				if bytes.Contains(data, []byte(mark)) && armed.Swap(false) {
					marked.Store(true)
				}
				return nil
			}), server), caller)
		}()
		endIfMarked := writerFunc(func([]byte) error {
			if marked.Load() {
				return io.EOF
			}
			return nil
		})
		_, _ = io.Copy(io.MultiWriter(endIfMarked, caller), server)
		caller.Close()
		<-sent
	}
}

func TestUpdateWhoseReplyIsLostRunsAtMostOnce(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		const mark, update = "unheard", "UPDATE away.child SET pid = pid + 1 WHERE id = 10 AND name <> "
		f, armed := fixture.NewFamily(t, k, ""), new(atomic.Bool)
		away := f.Away.ProxiedBy(t, losingReply(mark, armed))
		for _, dialect := range harness.ServerKinds {
			m := harness.Open(t, "mediator.dialect="+dialect.Name, f.Home, away)
			prepared, err := m.DB.Prepare(update + "?")
			harness.Check(t, err)
			defer prepared.Close()
			for name, send := range map[string]func() error{
				"as text":          func() error { return m.Attempt(t.Context(), update+"'"+mark+"'") },
				"with an argument": func() error { _, err := m.DB.Exec(update+"?", mark); return err },
				"prepared":         func() error { _, err := prepared.Exec(mark); return err },
				"as a query":       func() error { _, err := m.Try(t.Context(), update+"?", mark); return err },
			} {
				f.Away.Exec(t, "UPDATE child SET pid = 0")
				armed.Store(true)
				err := send()
				harness.ExpectError(t, name, err, "member away")
				if errors.Is(err, sqldriver.ErrBadConn) {
					t.Errorf("%s: error %v asks for a second try", name, err)
				}
				if runs := f.Away.Direct().Query(t, "SELECT pid FROM child WHERE id = 10").Rows[0]; runs != "0" && runs != "1" {
					t.Errorf("%s, in the dialect %s: the update ran %s times", name, dialect.Name, runs)
				}
			}
		}
	})
}

// endConnections has the server end all connections to m but the one that asks.
func endConnections(t *testing.T, m harness.Member) {
	t.Helper()
	others := map[*harness.Kind]string{
		harness.Postgres: "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'",
		harness.MySQL:    "SELECT id FROM information_schema.processlist WHERE db = database() AND id <> connection_id()",
	}[m.Kind]
	// A backend leaves pg_stat_activity before it closes its socket, so we wait for its process.
	end := map[*harness.Kind]string{harness.Postgres: "SELECT pg_terminate_backend(%s, 30000)", harness.MySQL: "KILL %s"}[m.Kind]
	harness.Eventually(t, "the connections end", func() string {
		ids := m.Direct().Query(t, others).Rows
		for _, id := range ids {
			// It fails if the connection has just ended.
			_, _ = m.DB.Exec(fmt.Sprintf(end, id))
		}
		return strings.Join(ids, ", ")
	})
}

func TestEveryPlanWorksAfterTheServerClosesIdleConnections(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.RarePolls)
		f.Away.DB.SetMaxOpenConns(1)
		f.Exec(t, fixture.FamilyIndex)
		f.TakeSnapshot(t, "home")
		f.TakeSnapshot(t, "away")
		const some = fixture.FamilyNames + " WHERE c.id > $1"
		for _, c := range []harness.Client{f.Live(), f.Indexed(), f.FromSnapshots()} {
			for range 2 {
				endConnections(t, f.Away)
				c.ExpectWith(t, some, []any{10}, "bob|di")
			}
		}
		endConnections(t, f.Away)
		f.Expect(t, fixture.ChildRows, "10", "20")
		endConnections(t, f.Away)
		f.Exec(t, "INSERT INTO away.child VALUES (30, 1, 'ed')")
		endConnections(t, f.Away)
		f.ExpectChildren(t, "10", "20", "30")
		endConnections(t, f.Away)
		f.Exec(t, "DROP JOIN INDEX family")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}
