package mysql

import (
	"cmp"
	"context"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// Mention implements member.MentionLocker. The server opens, and so locks, the tables before it
// optimizes the subqueries away.
func (*dialect) Mention(tables []*schema.Table) string {
	var b strings.Builder
	b.WriteString("(TRUE")
	for _, t := range tables {
		b.WriteString(" OR EXISTS (SELECT 1 FROM " + quoteTable(t.Schema, t.Name) + " WHERE FALSE)")
	}
	return b.String() + ")"
}

// describeBehavior notes whether transactions cover t or, if t is a view, all of its tables.
func describeBehavior(ctx context.Context, q member.Querier, t *schema.Table) error {
	if !t.View {
		t.Unversioned = t.Writing.Irrevocable
		return nil
	}
	walk := viewWalk{q: q, seen: map[schema.TableName]bool{}}
	err := walk.view(ctx, t.TableName)
	t.Unversioned = walk.unversioned || walk.hidden
	// Strict modes spare the later rows of a table without transactions.
	t.Writing.Lax = t.Writing.Lax || t.Unversioned
	return err
}

// viewWalk looks for a table without transactions under a view.
type viewWalk struct {
	q    member.Querier
	seen map[schema.TableName]bool
	// hidden is set when the account may not see a definition or a table.
	unversioned, hidden bool
}

func whereTable(t schema.TableName) string {
	return " WHERE table_schema = " + TextLiteral(t.Schema) + " AND table_name = " + TextLiteral(t.Name)
}

func (w *viewWalk) view(ctx context.Context, view schema.TableName) error {
	texts, err := member.TextRows(ctx, w.q, "SELECT view_definition FROM information_schema.views"+whereTable(view))
	if err != nil {
		return err
	}
	w.hidden = w.hidden || len(texts) == 0
	for _, text := range texts {
		definition, err := outline.Scan(text[0], syntax.MySQL)
		if text[0] == "" || err != nil {
			w.hidden = true
			continue
		}
		for _, ref := range definition.Tables {
			schemaName := ""
			if len(ref.Name) > 1 {
				schemaName = ref.Name[0].Text
			}
			if err := w.table(ctx, schema.TableName{Schema: cmp.Or(schemaName, view.Schema), Name: ref.Name.Last().Text}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *viewWalk) table(ctx context.Context, t schema.TableName) error {
	if w.seen[t] || w.unversioned {
		return nil
	}
	w.seen[t] = true
	kinds, err := member.TextRows(ctx, w.q, `SELECT CASE WHEN table_type = 'VIEW' THEN 'view'
 ELSE (SELECT e.transactions FROM information_schema.engines e WHERE e.engine = t.engine) END FROM information_schema.tables t`+whereTable(t))
	switch {
	case err != nil:
		return err
	case len(kinds) == 0:
		w.hidden = true
	case kinds[0][0] == "view":
		return w.view(ctx, t)
	case kinds[0][0] != "YES":
		w.unversioned = true
	}
	return nil
}

// BeforeInsert implements dml.TriggerFinder. Unlike MariaDB, MySQL hides triggers from an account
// without the privilege to make them. For such an account, any table may have one.
func (*dialect) BeforeInsert(ctx context.Context, q member.Querier, t *schema.Table) (bool, error) {
	found, err := member.TextRows(ctx, q, "SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = "+TextLiteral(t.Schema)+
		" AND event_object_table = "+TextLiteral(t.Name)+" AND action_timing = 'BEFORE' AND event_manipulation = 'INSERT' AND LEFT(trigger_name, 9) <> '_mediator'")
	if err != nil || len(found) > 0 || t.Writing.Returns {
		return len(found) > 0, err
	}
	var own Account
	own.Grants, err = member.TextColumn(ctx, q, "SHOW GRANTS")
	return len(own.Lacks(t.Schema, "TRIGGER")) > 0, err
}
