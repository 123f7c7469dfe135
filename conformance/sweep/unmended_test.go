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
	// An empty text is no JSON there. We give NULL.
	{regexp.MustCompile(`^value json_(extract|type)\(`), regexp.MustCompile(`char|text`)},
	// A whole double is written 1.0 in its JSON.
	{regexp.MustCompile(`^value json_(object|array)\(`), regexp.MustCompile(`^(double|real)`)},
	// NULLIF of a YEAR is text.
	{regexp.MustCompile(`^value nullif\(`), regexp.MustCompile(`^year`)},
	// A literal in the member's SQL has another collation than the connection, which the server rejects.
	{regexp.MustCompile(`^where lower\(`), regexp.MustCompile(`^float`)},
	// CASE makes NULL of a zero timestamp.
	{regexp.MustCompile(`^where CASE `), regexp.MustCompile(`^timestamp null default null`)},
	// An argument takes the type of the time beside it, and a literal in the member's SQL does not.
	{regexp.MustCompile(`\{\$(int|float|bool)\}`), regexp.MustCompile(`^(date|time)`)},
}

func (tr trial) isUnmended() bool {
	return tr.table.server.name == "mysql" && slices.ContainsFunc(unmended, func(u fault) bool {
		return u.form.MatchString(tr.String()) && u.declaration.MatchString(tr.declaration)
	})
}
