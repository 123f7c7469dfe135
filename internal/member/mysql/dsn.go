package mysql

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
)

var strictParameter = regexp.MustCompile(`[?&]strict=[^/]*$`)

var (
	manyHosts    = regexp.MustCompile(`^\w+://([^/]*@)?[\w.-]+:\d+,[^@]*$`)
	errManyHosts = errors.New("a MySQL URL takes one host; put a proxy before several")
)

func parseDSN(dsn string) (*mysql.Config, error) {
	if strings.LastIndex(dsn, "@") > strings.LastIndex(dsn, "/") && !strings.Contains(dsn, ")/") {
		// The driver would take a slash in the password for the end of the address.
		return nil, errors.New("the DSN lacks the slash before its database name")
	}
	if strictParameter.MatchString(dsn) {
		return nil, errors.New("the DSN parameter strict is not supported") // The driver panics on it.
	}
	cfg, err := mysql.ParseDSN(dsn)
	if err != nil && strings.HasPrefix(err.Error(), "default addr for network") || err == nil && strings.Contains(cfg.Net, ":") {
		// What the driver took for a network, and would quote, may be the password.
		return nil, errors.New("the DSN is neither mysql://user:password@host:port/db nor mysql:user:password@tcp(host:port)/db")
	}
	if err != nil {
		return nil, err
	}
	return cfg, nil
}

// parseURL takes the driver's own parameters, socket for a Unix socket, and
// user and password as JDBC and libpq do.
func parseURL(dsn string) (*mysql.Config, error) {
	u, err := member.ParseURL(dsn)
	if err != nil && manyHosts.MatchString(dsn) {
		return nil, errManyHosts
	}
	if err != nil {
		return nil, err
	}
	if strings.Contains(u.Host, ",") {
		return nil, errManyHosts
	}
	params := u.Query()
	if !params.Has("parseTime") {
		params.Set("parseTime", "true")
	}
	take := func(name string) string {
		defer params.Del(name)
		return params.Get(name)
	}
	socket, user, password := take("socket"), take("user"), take("password")
	address := "tcp(" + net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306")) + ")"
	// The driver does not unescape a list of character sets.
	query := strings.ReplaceAll(params.Encode(), "%2C", ",")
	cfg, err := parseDSN(address + "/" + url.PathEscape(strings.TrimPrefix(u.Path, "/")) + "?" + query)
	if err != nil {
		return nil, err
	}
	if socket != "" {
		cfg.Net, cfg.Addr = "unix", socket
	}
	cfg.Passwd, _ = u.User.Password()
	cfg.User, cfg.Passwd = cmp.Or(user, u.User.Username()), cmp.Or(password, cfg.Passwd)
	return cfg, nil
}
