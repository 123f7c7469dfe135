package postgres

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

const hostPattern = `(\[[^\]/?#@]*\]|[^,:/?#@\[\]]+)(?::(\d*))?`

var (
	oneHost   = regexp.MustCompile(hostPattern)
	manyHosts = regexp.MustCompile(`^(\w+://(?:[^/?#]*@)?)(` + hostPattern + `(?:,` + hostPattern + `)+)([/?].*)?$`)
)

// checkURL returns a URL as lib/pq can read it, which takes a list of hosts only
// as parameters.
func checkURL(dsn string) (string, error) {
	match := manyHosts.FindStringSubmatch(dsn)
	if match == nil {
		_, err := member.ParseURL(dsn)
		return dsn, err
	}
	start, list, rest := match[1], match[2], match[len(match)-1]
	u, err := member.ParseURL(start + "host:5432" + rest)
	if err != nil {
		return "", err
	}
	params := u.Query()
	var hosts, ports []string
	for _, address := range oneHost.FindAllStringSubmatch(list, -1) {
		hosts = append(hosts, strings.Trim(address[1], "[]"))
		ports = append(ports, cmp.Or(address[2], params.Get("port"), "5432"))
	}
	params.Set("host", strings.Join(hosts, ","))
	params.Set("port", strings.Join(ports, ","))
	u.Host, u.Path, u.RawQuery = "", cmp.Or(u.Path, "/"), params.Encode()
	return u.String(), nil
}

func isURL(dsn string) bool {
	return strings.HasPrefix(dsn, "postgres://") || strings.HasPrefix(dsn, "postgresql://")
}
