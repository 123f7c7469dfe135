package sweep

import (
	"regexp"
	"slices"
)

// fault is a form that is wrong for some types.
type fault struct{ form, declaration *regexp.Regexp }

// unmended lists where we still answer otherwise than MySQL 8, whose habit differs
// from MariaDB's. These are faults, and are counted apart so that new ones show.
var unmended = []fault{
	// A sum with an integer argument has 30 decimals there. Ours is the same number.
	{regexp.MustCompile(`^value \{v\} \+ \{\$int\}`), regexp.MustCompile(`^decimal`)},
	// A negative TIME is compared as text in a list, a row and LEAST.
	{regexp.MustCompile(`^value least\(|^where \{v\} IN \(|^where \(\{v\}, `), regexp.MustCompile(`^time($|\()`)},
}

func (tr trial) isUnmended() bool {
	return tr.table.server.name == "mysql" && slices.ContainsFunc(unmended, func(u fault) bool {
		return u.form.MatchString(tr.String()) && u.declaration.MatchString(tr.declaration)
	})
}
