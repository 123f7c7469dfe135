package write

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
)

// PostgreSQL checks foreign keys, and fires AFTER triggers, once all the writes of a
// statement have ended. A member does so after each. This file refuses the statements in
// which that would show.

const sendApart = "send the writes as separate statements of one transaction"

// checkOrder fails if a write could notice that another has ended before it.
func (c *chain) checkOrder(ctx context.Context) error {
	writes := slices.DeleteFunc(slices.Clone(c.links), func(l *link) bool { return l.Write == nil })
	for i, earlier := range writes {
		for _, later := range writes[i+1:] {
			what, err := c.clash(ctx, earlier, later)
			if err != nil {
				return err
			}
			if what != "" {
				return fmt.Errorf("in one statement, %s is not supported: %s", what, sendApart)
			}
		}
	}
	return nil
}

// clash names what keeps two writes from running one after the other. It is empty if nothing does.
func (c *chain) clash(ctx context.Context, earlier, later *link) (string, error) {
	for _, l := range []*link{earlier, later} {
		if err := c.findTies(ctx, l); err != nil {
			return "", err
		}
	}
	first, second := earlier.Write, later.Write
	same := later.writes(first.Table.TableName)
	switch {
	case first.Table.View || second.Table.View:
		return "a write to a view beside another write", nil
	case slices.ContainsFunc(earlier.ties.Ancestors, later.writes) || slices.ContainsFunc(later.ties.Ancestors, earlier.writes):
		return "writing both a table and its partition or child", nil
	case same && (second.Direct != nil || first.Direct != nil && second.ChangesStored()):
		return "a second write of " + first.Table.Name + ", which has no primary key,", nil
	case same && second.Insert != nil && second.ChangesStored() && first.Inserts():
		return "an upsert of " + first.Table.Name + " after an insert into it", nil
	case same && deletesUnderPolicy(second):
		return "a DELETE after another write of " + first.Table.Name + ", which is under row-level security,", nil
	case earlier.ties.AfterInsert && first.Inserts(), earlier.ties.AfterUpdate && first.Updated() != nil, earlier.ties.AfterDelete && first.Deletes():
		return "a write after that of " + first.Table.Name + ", which fires a rule or an AFTER trigger,", nil
	}

	for _, r := range later.ties.Referrers {
		if earlier.writes(r.Table) && stores(first, r.Column) && (second.Inserts() || updates(second, r.Target)) {
			return fmt.Sprintf("a write of %s before that of %s, to which its foreign key refers,", r.Table.Name, second.Table.Name), nil
		}
	}
	return c.clashBelow(ctx, earlier, later)
}

// clashBelow is clash for the tables whose foreign keys notice the earlier write.
func (c *chain) clashBelow(ctx context.Context, earlier, later *link) (string, error) {
	name := earlier.Write.Table.Name
	noticing := earlier.noticing()
	for _, r := range noticing {
		// The key that a row refers to could be gone only for a while.
		if !r.Acts && later.writes(earlier.Write.Table.TableName) && (later.Write.Inserts() || updates(later.Write, r.Target)) {
			return fmt.Sprintf("removing keys of %s and then adding some, while a foreign key of %s refers to them,", name, r.Table.Name), nil
		}
	}
	seen := map[schema.TableName]bool{}
	for ; len(noticing) > 0; noticing = noticing[1:] {
		r := noticing[0]
		if later.writes(r.Table) || slices.ContainsFunc(later.ties.Ancestors, func(t schema.TableName) bool { return t == r.Table }) {
			return fmt.Sprintf("a write of %s after that of %s, which its foreign key would notice,", r.Table.Name, name), nil
		}
		if r.Acts && !seen[r.Table] {
			seen[r.Table] = true
			ties, err := c.whole.table.Ties(ctx, r.Table)
			if err != nil {
				return "", err
			}
			noticing = append(noticing, ties.Referrers...)
		}
	}
	return "", nil
}

func (c *chain) findTies(ctx context.Context, l *link) (err error) {
	if l.ties == nil {
		l.ties, err = c.whole.table.Ties(ctx, l.Write.Table.TableName)
	}
	return err
}

// noticing lists the foreign keys whose targets l may remove.
func (l *link) noticing() []dml.Referrer {
	return slices.DeleteFunc(slices.Clone(l.ties.Referrers), func(r dml.Referrer) bool { return !l.Write.Deletes() && !updates(l.Write, r.Target) })
}

// reachesOthers reports whether l may change what a read of another table gives.
func (c *chain) reachesOthers(ctx context.Context, l *link) (bool, error) {
	if err := c.findTies(ctx, l); err != nil {
		return false, err
	}
	acts := slices.ContainsFunc(l.noticing(), func(r dml.Referrer) bool { return r.Acts })
	return acts || l.ties.Spreads || l.Write.Table.View, nil
}

// stores reports whether job may put a value into the named column.
func stores(job *plan.Write, column string) bool { return job.Inserts() || updates(job, column) }

func updates(job *plan.Write, column string) bool {
	return slices.ContainsFunc(job.Updated(), func(at int) bool { return strings.EqualFold(job.Table.Columns[at].Name, column) })
}

// changedRows has the part that has updated or deleted each row.
type changedRows map[changedRow]*Writer

type changedRow struct{ schema, table, key string }

// claim fails if another part of the statement has changed one of the rows. PostgreSQL
// would drop one of the two changes, and does not say which.
func (w *Writer) claim(edits []edit) error {
	if w.changed == nil {
		return nil
	}
	t := w.job.Table
	for _, e := range edits {
		for _, row := range []dml.Row{e.before, e.after} {
			id := changedRow{t.Schema, t.Name, row.Key(t.Key)}
			if by := w.changed[id]; by != nil && by != w {
				return fmt.Errorf("in one statement, two writes of the same row of %s are not supported: %s", t.Name, sendApart)
			}
			w.changed[id] = w
		}
	}
	return nil
}
