package sqlite

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// describeBehavior notes the triggers on t, other than capture's. No pragma tells their events, so
// a word anywhere in their text counts.
func describeBehavior(ctx context.Context, q member.Querier, t *schema.Table) error {
	triggers, err := member.TextRows(ctx, q, `SELECT lower(sql) FROM sqlite_master
WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE AND substr(name, 1, 9) <> '_mediator'`, t.Name)
	for _, row := range triggers {
		t.Writing.BeforeInsert = t.Writing.BeforeInsert || strings.Contains(row[0], "insert")
		t.Writing.Intercepted = t.Writing.Intercepted || containsAny(row[0], "update", "delete")
	}
	if err != nil {
		return err
	}
	return describeComparisons(ctx, q, t)
}

// describeComparisons notes the unique indexes that have a collation of their own.
func describeComparisons(ctx context.Context, q member.Querier, t *schema.Table) error {
	parts, err := member.TextRows(ctx, q, `SELECT l.name, coalesce(i.name, char(0)), lower(i.coll)
FROM pragma_index_list(?, 'main') l, pragma_index_xinfo(l.name, 'main') i WHERE l."unique" AND NOT l.partial AND i.key
ORDER BY sum(lower(i.coll) <> 'binary') OVER (PARTITION BY l.name) DESC, l.name`, t.Name)
	var all []schema.KeyComparison
	for n, part := range parts {
		index, name, collation := part[0], part[1], part[2]
		if n == 0 || index != parts[n-1][0] {
			all = append(all, schema.KeyComparison{})
		}
		at, suffix := slices.IndexFunc(t.Columns, func(c schema.Column) bool { return c.Name == name }), ""
		if at >= 0 && collation != cmp.Or(t.Columns[at].Type.Collation, "binary") {
			suffix = " COLLATE " + Quote(collation)
		}
		all[len(all)-1][at] = suffix
	}
	t.NoteComparisons(all)
	return err
}
