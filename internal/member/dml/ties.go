package dml

import (
	"context"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Ties is what lets a write of one table reach, or be noticed by, other tables. It leaves out
// the triggers of capture.
type Ties struct {
	// Spreads is set when the table has triggers, rules, parents or children.
	Spreads bool
	// These are set when a trigger or a rule runs after that kind of write.
	AfterInsert, AfterUpdate, AfterDelete bool
	// Ancestors lists the tables that it is a partition or a child of.
	Ancestors []schema.TableName
	Referrers []Referrer
}

// Referrer is one column of a foreign key that refers to a table's column Target.
type Referrer struct {
	Table          schema.TableName
	Column, Target string
	// Acts is set when the key changes its own rows if their target goes.
	Acts bool
}

// TieFinder is a member.Server that can list a table's Ties.
type TieFinder interface {
	// TiesSQL returns a query with a row of five texts for each tie of t. The first is "insert",
	// "update" or "delete" for what runs after that write, or else "ancestor", "refers", "acts"
	// or "other". Then come a schema and a table, and a Referrer's Column and Target.
	TiesSQL(t schema.TableName) (query string, args []any)
}

// Ties asks for the present ties of one of the member's tables.
func (w *TableWriter) Ties(ctx context.Context, t schema.TableName) (*Ties, error) {
	finder, ok := w.Member.Server.(TieFinder)
	if !ok || w.Member.Behavior.NoQuestions {
		return &Ties{Spreads: true}, nil
	}
	query, args := finder.TiesSQL(t)
	rows, err := member.TextRows(ctx, w.On, query, args...)
	ties := &Ties{}
	for _, row := range rows {
		other := schema.TableName{Schema: row[1], Name: row[2]}
		switch row[0] {
		case "refers", "acts":
			ties.Referrers = append(ties.Referrers, Referrer{Table: other, Column: row[3], Target: row[4], Acts: row[0] == "acts"})
			continue
		case "ancestor":
			ties.Ancestors = append(ties.Ancestors, other)
		case "insert":
			ties.AfterInsert = true
		case "update":
			ties.AfterUpdate = true
		case "delete":
			ties.AfterDelete = true
		}
		ties.Spreads = true
	}
	return ties, w.Member.Wrap(err)
}
