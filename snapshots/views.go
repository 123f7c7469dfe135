package snapshots

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// A snapshot of all tables also takes the member's views, materialized views and
// foreign tables. Nobody asked for them by name, so none may fail the snapshot,
// or keep it from ending.
const (
	viewPatience = time.Minute
	// A view may have viewRows rows, or viewRowsFactor times those of all tables.
	viewRows       = 1_000_000
	viewRowsFactor = 4
)

// The reasons why a snapshot lacks a view that can be read.
const (
	historyLacksViews = "history does not cover views, so a rolled snapshot has none; use refresh = full"
	changedUnderViews = "its tables changed while it was taken with history, which does not cover views; take one without history"
)

// isDerived reports whether t's rows come from elsewhere, so that no trigger fires when they
// change.
func isDerived(t *schema.Table) bool { return t.View || t.Unlockable }

// spoiledError is the failure of a view that also ended the transaction.
type spoiledError struct{ view leftOut }

func (e *spoiledError) Error() string { return fmt.Sprintf("copying %s: %s", e.view.Name, e.view.Why) }

// contents is what a snapshot is to hold.
type contents struct {
	// The tables must be copied. The views are copied if they can be.
	tables, views []*schema.Table
	leftOut       []leftOut
}

// survey describes what an order copies, except for the views that spoiled an earlier attempt.
func survey(ctx context.Context, m *member.Member, o copyOrder, spoiled []leftOut) (c contents, err error) {
	if o.Series.Tables != nil {
		c.tables, err = describe(ctx, m, o.Series.names(), o.needed)
		return c, err
	}
	names, err := m.Tables(ctx, m.Pooled())
	if err != nil {
		return c, err
	}
	c.leftOut = slices.Clone(spoiled)
	for _, name := range newSeries(m.Name, slices.Concat(names, o.needed)).Tables {
		if slices.ContainsFunc(spoiled, func(out leftOut) bool { return out.is(schema.TableName(name)) }) {
			continue
		}
		needed := slices.ContainsFunc(o.needed, name.is)
		t, err := m.Describe(ctx, m.Pooled(), name.Schema, name.Name)
		switch {
		case errors.Is(err, member.ErrNoTable) && !needed:
		case err != nil && !needed && m.IsView(ctx, m.Pooled(), schema.TableName(name)):
			c.leftOut = append(c.leftOut, leftOut{name, err.Error()})
		case err != nil:
			return c, err
		case t.Restricted:
			return c, errRestricted(m, t)
		case isDerived(t) && !needed:
			c.views = append(c.views, t)
		default:
			c.tables = append(c.tables, t)
		}
	}
	return c, nil
}

// copyViews adds the views that can be copied to the manifest, after the tables.
func (c *copier) copyViews(ctx context.Context, tx *sql.Tx, views []*schema.Table) error {
	most := max(viewRows, viewRowsFactor*c.manifest.info().Rows)
	for _, v := range views {
		if c.scrubbed {
			c.manifest.leaveOut(v.TableName, changedUnderViews)
			continue
		}
		if _, err := tx.ExecContext(ctx, "SAVEPOINT _mediator_view"); err != nil {
			return c.from.Wrap(err)
		}
		err := c.copyView(ctx, tx, v, most)
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return err
		}
		_, fromMember := errors.AsType[*member.Error](err)
		if _, failure := tx.ExecContext(ctx, "ROLLBACK TO SAVEPOINT _mediator_view"); failure != nil || !fromMember {
			return &spoiledError{leftOut{tableName(v.TableName), err.Error()}}
		}
		c.manifest.leaveOut(v.TableName, err.Error())
	}
	return nil
}

func (c *copier) copyView(ctx context.Context, tx *sql.Tx, v *schema.Table, most int64) error {
	stored, limit, patience := storedTableOf(v), expr.Const(value.OfInt(most+1), value.Int8Type), ctx
	if !v.View {
		// Its rows are stored somewhere, so they come to an end.
		limit = nil
	} else {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(ctx, viewPatience)
		defer cancel()
	}
	n, err := c.copyTable(patience, tx, &stored, v, nil, limit)
	switch {
	case err != nil && patience.Err() != nil:
		return fmt.Errorf("it takes more than %s; name it in CREATE SNAPSHOT to wait for it", viewPatience)
	case err != nil:
		return err
	case limit != nil && int64(n) > most:
		return c.from.Wrap(fmt.Errorf("it has more than %d rows; name it in CREATE SNAPSHOT to copy them", most))
	}
	if err := c.from.Verify(ctx, tx, []*schema.Table{v}); err != nil {
		return err
	}
	c.manifest.Tables = append(c.manifest.Tables, stored)
	return nil
}

// covers reports whether the track records the changes of all these tables.
func (t *track) covers(names ...schema.TableName) bool {
	recorded := t.history.Load().Series.Tables
	return !slices.ContainsFunc(names, func(n schema.TableName) bool {
		return !slices.ContainsFunc(recorded, func(r tableName) bool { return r.is(n) })
	})
}
