// Package owntables has the mediator's own tables, such as mediator.members and
// mediator.indexes. They describe the engine, and can only be queried. A new one is an
// entry in ownTables.
package owntables

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/value"
)

// Source is where the tables' rows come from.
type Source struct {
	// Catalog and Via are those of the session that reads.
	Catalog  *catalog.Catalog
	Via      catalog.Via
	Registry *registry.Registry
	Hub      *telemetry.Hub
}

type ownTable struct {
	table *schema.Table
	rows  func(context.Context, *Source) ([][]value.Value, error)
}

var ownTables = []ownTable{
	{describe("members", text("name"), text("dialect"), flag("is_default"), flag("notify"), number("max_conns")), memberList},
	{describe("tables", text("member"), text("schema"), text("name")), tableList},
	{describe("views", text("name"), text("definition")), viewList},
	{describe("indexes", text("name"), text("state"), number("tuples"), number("bytes"), number("staleness_ms"),
		number("builds"), number("subqueries"), text("error"), text("definition")), indexList},
	{describe("snapshots", number("id"), text("member"), schema.Column{Name: "taken_at", Type: value.TimestampTZType}, text("origin"),
		text("tables"), number("rows"), number("bytes"), schema.Column{Name: "weight", Type: value.Float8Type}, flag("history")), snapshotList},
	{describe("schedules", text("member"), text("tables"), text("every"), number("keep"), text("error")), scheduleList},
	{describe("progress", text("kind"), text("name"), number("rows"), number("expected_rows")), taskList},
}

func text(name string) schema.Column   { return schema.Column{Name: name, Type: value.TextType} }
func flag(name string) schema.Column   { return schema.Column{Name: name, Type: value.BoolType} }
func number(name string) schema.Column { return schema.Column{Name: name, Type: value.Int8Type} }

func describe(name string, columns ...schema.Column) *schema.Table {
	return &schema.Table{TableName: schema.TableName{Name: name}, Member: catalog.OwnSchema, Columns: columns, Rows: 10}
}

// Names lists the tables of the schema mediator.
func Names() (names []string) {
	for _, own := range ownTables {
		names = append(names, own.table.Name)
	}
	return names
}

// Find describes the table that id names.
func Find(id syntax.Ident) (*schema.Table, error) {
	for _, own := range ownTables {
		if strings.EqualFold(own.table.Name, id.Text) {
			return own.table, nil
		}
	}
	return nil, fmt.Errorf("there is no table %s.%s; the mediator's own are %s", catalog.OwnSchema, id.Text, strings.Join(Names(), ", "))
}

// Has reports whether t is one of the mediator's own tables, and not rows that are Given.
func Has(t *schema.Table) bool {
	own, _ := Find(syntax.Ident{Text: t.Name})
	return own == t
}

// Read returns the present rows of a table.
func (s *Source) Read(ctx context.Context, read *plan.OwnRead) (exec.Iterator, error) {
	if rows, found := givenRows(ctx, read); found {
		return exec.Batches(rows), nil
	}
	types := make([]value.Type, len(read.Table.Columns))
	for i, c := range read.Table.Columns {
		types[i] = c.Type
	}
	batch := value.NewBatch(types, 0)
	for _, own := range ownTables {
		if own.table != read.Table {
			continue
		}
		rows, err := own.rows(ctx, s)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			batch.AppendRow(row)
		}
	}
	return exec.Batches(batch.Pick(read.Columns)), nil
}

func memberList(_ context.Context, s *Source) (rows [][]value.Value, _ error) {
	for _, m := range s.Catalog.All {
		rows = append(rows, []value.Value{
			value.OfText(m.Name), value.OfText(m.Syntax.String()), value.OfBool(m == s.Catalog.Default),
			value.OfBool(m.Notify), value.OfInt(int64(m.MaxConns)),
		})
	}
	return rows, nil
}

func tableList(ctx context.Context, s *Source) (rows [][]value.Value, _ error) {
	for _, m := range s.Catalog.All {
		names, err := s.Catalog.List(ctx, s.Via, m, time.Now())
		if err != nil {
			return nil, err
		}
		for _, n := range names {
			rows = append(rows, []value.Value{value.OfText(m.Name), value.OfText(n.Schema), value.OfText(n.Name)})
		}
	}
	return rows, nil
}

func viewList(_ context.Context, s *Source) (rows [][]value.Value, _ error) {
	for _, d := range s.Registry.List(store.View) {
		rows = append(rows, []value.Value{value.OfText(d.Name), value.OfText(d.Statement)})
	}
	return rows, nil
}

func indexList(_ context.Context, s *Source) (rows [][]value.Value, _ error) {
	s.Registry.Indexes.Touch()
	for _, ix := range s.Registry.Indexes.Status() {
		var staleness, statement value.Value
		if ix.State == indexdef.Ready || ix.State == indexdef.Stalled {
			staleness = value.OfInt(ix.Staleness.Milliseconds())
		}
		if d := s.Registry.Exactly(store.Index, ix.Name); d != nil {
			statement = value.OfText(d.Statement)
		}
		rows = append(rows, []value.Value{
			value.OfText(ix.Name), value.OfText(ix.State), value.OfInt(int64(ix.Tuples)), value.OfInt(int64(ix.Bytes)),
			staleness, value.OfInt(ix.Builds), value.OfInt(ix.Subqueries), errorText(ix.Err), statement,
		})
	}
	return rows, nil
}

func errorText(err error) value.Value {
	if err == nil {
		return value.Value{}
	}
	return value.OfText(err.Error())
}

// tableNames lists tables, or is NULL for all of a member's.
func tableNames(tables []schema.TableName) value.Value {
	if tables == nil {
		return value.Value{}
	}
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Name
		if !t.Visible {
			names[i] = t.Schema + "." + t.Name
		}
	}
	return value.OfText(strings.Join(names, ", "))
}

func snapshotList(ctx context.Context, s *Source) (rows [][]value.Value, _ error) {
	list, err := s.Registry.Snapshots.List(ctx)
	for _, one := range list {
		rows = append(rows, []value.Value{
			value.OfInt(one.ID), value.OfText(one.Member), value.OfTime(value.TimestampTZ, one.TakenAt), value.OfText(one.Origin),
			tableNames(one.Tables), value.OfInt(one.Rows), value.OfInt(one.Bytes), value.OfFloat(one.Weight), value.OfBool(one.History),
		})
	}
	return rows, err
}

func scheduleList(_ context.Context, s *Source) (rows [][]value.Value, _ error) {
	for _, one := range s.Registry.Snapshots.Schedules() {
		var keep value.Value
		if one.Keep > 0 {
			keep = value.OfInt(int64(one.Keep))
		}
		rows = append(rows, []value.Value{value.OfText(one.Member), tableNames(one.Tables), value.OfText(one.Every.String()), keep, errorText(one.Err)})
	}
	return rows, nil
}

func taskList(_ context.Context, s *Source) (rows [][]value.Value, _ error) {
	for _, t := range s.Hub.Tasks() {
		rows = append(rows, []value.Value{value.OfText(t.Kind), value.OfText(t.Name), value.OfInt(t.Rows.Load()), value.OfInt(t.Expected)})
	}
	return rows, nil
}
