package postgres

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/zone"
)

// Poolers pass on few startup parameters, among them the encoding and the zone.
// Other settings are pinned by SET.

// pinner returns the function that pins a new connection's settings. It pins nothing under
// binary_parameters, which may mean a pooler that we cannot notice. There a SET would reach other
// clients.
func pinner(cfg pq.Config) func(member.DriverConn) error {
	named := cfg.Options
	for name := range cfg.Runtime {
		named += " " + name + "="
	}
	named = strings.ToLower(strings.ReplaceAll(named, "-", "_"))
	chosen := func(name string) bool { return strings.Contains(named, strings.ToLower(name)+"=") }
	return func(conn member.DriverConn) error {
		if cfg.BinaryParameters {
			return nil
		}
		// The link itself ends with its caller's context.
		return settings.Pin(context.Background(), conn, chosen)
	}
}

func inZone(cfg pq.Config, z *zone.Zone) pq.Config {
	if z == nil {
		return cfg
	}
	runtime := map[string]string{"timezone": z.Postgres()}
	for name, value := range cfg.Runtime {
		if !strings.EqualFold(name, "timezone") {
			runtime[name] = value
		}
	}
	cfg.Runtime = runtime
	return cfg
}

var zoneParameter = regexp.MustCompile(`(?i)(^|[?& ])timezone(\s*=)`)

// forPgx adds the zone and the encoding UTF-8 to a DSN. pgx assumes that all text is UTF-8, but
// does not ask the server for it.
func forPgx(dsn string, z *zone.Zone) string {
	if !strings.Contains(dsn, "client_encoding") {
		dsn = withParameter(dsn, "client_encoding", "UTF8")
	}
	if z == nil {
		return dsn
	}
	// The last of one spelling wins, and pgx sends several spellings in any order.
	return withParameter(zoneParameter.ReplaceAllString(dsn, "${1}timezone${2}"), "timezone", z.Postgres())
}

var keywordEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// withParameter sets a parameter of a URL, or of a list of key=value.
func withParameter(dsn, name, value string) string {
	if !isURL(dsn) {
		if dsn != "" && !strings.Contains(dsn, "=") {
			return dsn // It names a configuration that the program has registered with pgx.
		}
		return dsn + " " + name + "='" + keywordEscapes.Replace(value) + "'"
	}
	address, query, _ := strings.Cut(dsn, "?")
	params, err := url.ParseQuery(query)
	if err != nil {
		return dsn // The driver has the last word on it.
	}
	params.Set(name, value)
	return address + "?" + strings.ReplaceAll(params.Encode(), "+", "%20")
}
