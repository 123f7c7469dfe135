package mysql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/render"
)

// Account is a user at a host, and what SHOW GRANTS says of it.
type Account struct {
	SQL    string
	Grants []string
}

// AccountNamed returns the account user@host, without its grants.
func AccountNamed(name string) Account {
	at := strings.LastIndexByte(name, '@')
	if at < 0 {
		return Account{SQL: Quote(name)}
	}
	return Account{SQL: Quote(name[:at]) + "@" + Quote(name[at+1:])}
}

var grantLine = regexp.MustCompile("^GRANT (.*?) ON (\\*|`(?:[^`]|``)*`|\"(?:[^\"]|\"\")*\")\\.\\* TO ")

// Lacks returns those of the privileges that the account has neither on the server nor on the
// database. The database's name may be empty.
func (a Account) Lacks(database string, privileges ...string) []string {
	var held []string
	for _, line := range a.Grants {
		if m := grantLine.FindStringSubmatch(line); m != nil && (m[2] == "*" || database != "" && grantCovers(m[2], database)) {
			held = append(held, strings.Split(m[1], ", ")...)
		}
	}
	return slices.DeleteFunc(privileges, func(p string) bool { return slices.Contains(held, p) || slices.Contains(held, "ALL PRIVILEGES") })
}

// grantCovers reports whether a grant's quoted LIKE pattern matches the database.
func grantCovers(quoted, database string) bool {
	mark := quoted[:1]
	pattern := strings.ReplaceAll(quoted[1:len(quoted)-1], mark+mark, mark)
	matched, _ := regexp.MatchString("(?s)^"+render.Pattern(pattern+" ").Translate(".*", ".", `\.+*?()|[]{}^$`, `\`, "")+"$", database+" ")
	return matched
}

// Grant returns the statements that give the account the privileges on a database, whose name is
// quoted or is *.
func (a Account) Grant(privileges []string, on string) []string {
	return []string{fmt.Sprintf("GRANT %s ON %s.* TO %s", strings.Join(privileges, ", "), on, a.SQL)}
}
