package zone

import (
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mediator/mediator/internal/syntax"
)

var (
	zoneName = regexp.MustCompile(`^[A-Za-z][\w+-]*(/[A-Za-z][\w+-]*){0,3}$`)
	// notPortable are names that mean something else on each machine, or count leap seconds.
	notPortable = regexp.MustCompile(`^(?i:local|localtime|posixrules|system|right/.*)$`)
	utcName     = regexp.MustCompile(`^(?i:(etc/)?(utc|uct|universal|zulu))$`)
	gmtName     = regexp.MustCompile(`^(?i:(etc/)?(gmt|gmt[+-]?0|greenwich))$`)

	errNoName = errors.New("no zone of that name is known here (on a system without zone files, import time/tzdata)")
)

// loaded holds the zones read from files, by their names in lower case.
var loaded sync.Map

// Named finds a zone of the tz database, whatever the case of its name.
func Named(name string) (*Zone, error) {
	switch {
	case utcName.MatchString(name):
		return UTC, nil
	case gmtName.MatchString(name):
		return fixed("GMT", "GMT", 0)
	case notPortable.MatchString(name):
		return nil, errors.New("its meaning depends on the server's machine")
	case !zoneName.MatchString(name):
		return nil, errNoName
	}
	if z, ok := loaded.Load(strings.ToLower(name)); ok {
		return z.(*Zone), nil
	}
	name = withFileCase(name)
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil, errNoName
	}
	z := &Zone{name: name, location: location, postgres: name, mysql: name, dialect: syntax.Postgres}
	if start, end := time.Unix(0, 0).In(location).ZoneBounds(); start.IsZero() && end.IsZero() {
		z.fixed, z.mysql = true, OffsetText(z.Offset(0), false)
	}
	loaded.Store(strings.ToLower(name), z)
	return z, nil
}

// withFileCase returns a name in the case that it has among the system's zone files.
func withFileCase(name string) string {
	const folder = "/usr/share/zoneinfo"
	found := ""
	for part := range strings.SplitSeq(name, "/") {
		entries, _ := os.ReadDir(path.Join(folder, found)) // Without the folder, the name stays as it is.
		at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), part) })
		if at < 0 {
			return name
		}
		found = path.Join(found, entries[at].Name())
	}
	return found
}
