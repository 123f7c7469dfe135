package api

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// certificate is the path of a file that scripts/with-servers has made.
func certificate(t *testing.T, name string) string {
	folder := os.Getenv("MEDIATOR_TEST_TLS")
	if folder == "" {
		t.Skip("MEDIATOR_TEST_TLS is not set; make test starts servers with TLS")
	}
	return filepath.Join(folder, name)
}

// overTLS verifies m against an authority, and shows it the client's certificate.
func overTLS(t *testing.T, m harness.Member, authority string, more url.Values) harness.Member {
	ca, cert, key := []string{certificate(t, authority)}, []string{certificate(t, "client.pem")}, []string{certificate(t, "client.key")}
	u, query := m.ParsedURL(t), url.Values{"ssl-ca": ca, "ssl-cert": cert, "ssl-key": key}
	if m.Kind == harness.Postgres {
		query = url.Values{"sslmode": {"verify-full"}, "sslrootcert": ca, "sslcert": cert, "sslkey": key, "application_name": {"secure"}}
	}
	for name, values := range more {
		query[name] = values
	}
	u.RawQuery = query.Encode()
	m.URL = u.String()
	return m
}

func TestTLSCarriesQueriesCaptureAndCancellation(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		away, options := f.Away, "away.notify=on; "+harness.RarePolls
		sleep := "SELECT pg_sleep(600)"
		sleepers := "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query = '" + sleep + "'"
		if k == harness.MySQL {
			var account string
			away, account = away.AsInstaller(t)
			f.Away.Exec(t, "ALTER USER "+account+" REQUIRE X509")
			harness.Open(t, "", away).Refuses(t, "SELECT id FROM child", "member away", "denied")
			options, sleep = "", "SELECT SLEEP(600)"
			sleepers = "SELECT count(*) FROM information_schema.processlist WHERE db = database() AND info = '" + sleep + "'"
		}
		f.Mediator = harness.Open(t, options, f.Home, overTLS(t, away, "ca.pem", nil))
		f.Exec(t, fixture.FamilyIndex)
		f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'ed')")
		// On PostgreSQL only a notification can bring this about.
		f.Indexed().Within("1h").Await(t, fixture.ChildIDs, "10", "20", "30")
		f.Exec(t, "DELETE FROM away.child WHERE id = 20")
		f.ExpectChildren(t, "10", "30")
		if k == harness.Postgres {
			f.Away.Direct().Await(t, `SELECT DISTINCT query LIKE 'LISTEN%', ssl, client_dn FROM pg_stat_activity JOIN pg_stat_ssl USING (pid)
				WHERE datname = current_database() AND application_name = 'secure'`, "true|true|/CN=client", "false|true|/CN=client")
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() { ended <- f.Verbatim("away").Attempt(ctx, sleep) }()
		f.Away.Direct().Await(t, sleepers, "1")
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the cancelled query gave %v", err)
		}
		f.Away.Direct().Await(t, sleepers, "0")
	})
}

// underWrongName reaches m's server under a name that its certificate lacks.
func underWrongName(t *testing.T, m harness.Member, mode url.Values) harness.Member {
	const name = "other.invalid"
	m = overTLS(t, m, "ca.pem", mode)
	u := m.ParsedURL(t)
	if m.Kind == harness.Postgres {
		u.RawQuery += "&hostaddr=" + u.Hostname()
		u.Host = net.JoinHostPort(name, u.Port())
		m.URL = u.String()
		return m
	}
	cfg := m.MySQLConfig(t)
	cfg.Net, cfg.Addr = rand.Text(), name+":3306"
	mysql.RegisterDialContext(cfg.Net, func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", u.Host)
	})
	t.Cleanup(func() { mysql.DeregisterDialContext(cfg.Net) })
	m.URL = "mysql:" + cfg.FormatDSN() + "?" + u.RawQuery
	return m
}

func TestTLSRefusesAWrongAuthorityOrName(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		via := func(away harness.Member) fixture.Family {
			return fixture.OpenFamily(t, "", f.Home, away)
		}
		anyName := map[*harness.Kind]url.Values{harness.Postgres: {"sslmode": {"verify-ca"}}, harness.MySQL: {"ssl-mode": {"VERIFY_CA"}}}[k]
		for _, statement := range []string{fixture.ChildIDs, "DELETE FROM away.child", fixture.FamilyIndex} {
			via(overTLS(t, f.Away, "stranger.pem", nil)).RefusesSafely(t, statement, "member away", "unknown authority")
			via(overTLS(t, f.Away, "stranger.pem", anyName)).RefusesSafely(t, statement, "member away", "unknown authority")
			harness.Open(t, "", f.Home, underWrongName(t, f.Away, nil)).Refuses(t, statement, "member away", "certificate.*other.invalid")
		}
		harness.Open(t, "", f.Home, underWrongName(t, f.Away, anyName)).Expect(t, fixture.ChildIDs, "10", "20")
	})
}

func TestMySQLSSLModes(t *testing.T) {
	t.Parallel()
	ca, m := url.QueryEscape(certificate(t, "ca.pem")), harness.NewMember(t, "away", harness.MySQL)
	for query, encrypted := range map[string]bool{
		"": false, "ssl-mode=DISABLED": false, "ssl-mode=preferred": true, "sslMode=REQUIRED": true, "tls=true&ssl_ca=" + ca: true,
	} {
		with := m
		with.URL += "?" + query
		cipher := harness.Open(t, "", with).Verbatim("away").Query(t, "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Rows[0]
		if (cipher != "Ssl_cipher|") != encrypted {
			t.Errorf("with %q: %s", query, cipher)
		}
	}
}
