package harness

import (
	"net/url"
	"strings"
	"testing"
)

// Password is the password of every account that a test creates.
const Password = "hunter2-Secret"

// ExpectNoPassword fails the test if text shows Password or a member's password.
func ExpectNoPassword(t *testing.T, text string, members ...Member) {
	t.Helper()
	passwords := []string{Password}
	for _, m := range members {
		if password, ok := m.ParsedURL(t).User.Password(); ok {
			passwords = append(passwords, password)
		}
	}
	for _, password := range passwords {
		if strings.Contains(text, password) {
			t.Errorf("a password shows in: %s", text)
		}
	}
}

// AsUser returns m with an account and Password in its URL. Its DB stays the administrator's.
func (m Member) AsUser(t testing.TB, account string) Member {
	u := m.ParsedURL(t)
	u.User = url.UserPassword(account, Password)
	m.URL = u.String()
	return m
}

// WithRights returns m as reached by a new account with some rights.
func (m Member) WithRights(t testing.TB, rights ...string) Member {
	name := m.Name + "_user"
	if m.Kind == Postgres {
		m.Exec(t, "CREATE USER "+name+" PASSWORD '"+Password+"'")
		t.Cleanup(func() { m.Exec(t, "DROP OWNED BY "+name, "DROP ROLE "+name) })
	} else {
		m.Exec(t, "CREATE USER "+name+" IDENTIFIED BY '"+Password+"'")
		t.Cleanup(func() { m.Exec(t, "DROP USER "+name) })
	}
	for _, right := range rights {
		m.Exec(t, "GRANT "+right+" TO "+name)
	}
	return m.AsUser(t, name)
}

// AsInstaller returns a MySQL member as reached by a new account, which may install
// capture but lacks the privilege PROCESS.
func (m Member) AsInstaller(t *testing.T) (_ Member, account string) {
	account = m.Name + "_installer"
	t.Cleanup(func() { m.Exec(t, "DROP USER IF EXISTS "+account) })
	m.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+Password+"'", "GRANT ALL ON "+m.Name+".* TO "+account)
	if m.LogsBinary(t) {
		m.Exec(t, "GRANT SUPER ON *.* TO "+account)
	}
	return m.AsUser(t, account), account
}
