package member

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// ConnectTimeout applies where a DSN gives none.
const ConnectTimeout = 10 * time.Second

// A raw / or ? ends a URL's host early, and leaves the real one after an @ in
// the path, or in the name of a parameter.
var (
	hostInPath  = regexp.MustCompile(`@.*[/:]`)
	hostInQuery = regexp.MustCompile(`(^|&)[^=]*@`)
)

// ParseURL is url.Parse with errors that quote nothing, since any part of a bad
// URL may be a part of its password.
func ParseURL(dsn string) (*url.URL, error) {
	const advice = "; write @, /, ?, #, % and spaces in a password as %40, %2F, %3F, %23, %25 and %20"
	u, err := url.Parse(dsn)
	_, badEscape := errors.AsType[url.EscapeError](err)
	switch {
	case err != nil && strings.ContainsFunc(dsn, unicode.IsControl):
		return nil, errors.New("the URL holds a line break or another control character")
	case strings.Contains(dsn, "@tcp(") && (err != nil || strings.HasPrefix(u.Host, "tcp(")):
		return nil, errors.New("a URL has host:port in place of tcp(host:port); or leave out its //")
	case badEscape:
		return nil, errors.New("the URL has an invalid % escape" + advice)
	case err != nil && strings.Contains(err.Error(), "invalid userinfo"):
		return nil, errors.New("the URL is malformed: its user name or password holds a character that needs a percent escape: " +
			"write ^ as %5E, and likewise spaces, letters beyond ASCII and any of \" < > [ \\ ] ` { | }" + advice)
	case err != nil && strings.Contains(err.Error(), "invalid port"):
		return nil, errors.New("the URL has an invalid port" + advice)
	case err != nil:
		return nil, errors.New("the URL is malformed" + advice)
	case u.Fragment != "" || strayAt(u):
		return nil, errors.New("the URL has a stray # or @" + advice)
	}
	if _, err := url.ParseQuery(u.RawQuery); err != nil {
		return nil, errors.New("the URL has malformed parameters" + advice)
	}
	return u, nil
}

func strayAt(u *url.URL) bool {
	path := u.RawPath
	if path == "" {
		path = u.EscapedPath()
	}
	userAsHost := u.User == nil && (u.Port() != "" || strings.HasSuffix(u.Host, ":"))
	return userAsHost && strings.Contains(path, "@") || hostInPath.MatchString(path) || hostInQuery.MatchString(u.RawQuery)
}
