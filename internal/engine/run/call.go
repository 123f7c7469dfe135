package run

import (
	"time"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/arguments"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// TokenBytes estimates the memory that a token takes, with its share of a syntax tree.
const TokenBytes = 160

// Call is one execution of a statement.
type Call struct {
	// Outline, Tree and Plans belong to the statement's text, and all sessions share them.
	Outline *outline.Outline
	Tree    func() (syntax.Statement, error)
	Plans   *PlanCache

	// Args are in the order of Outline.Params.
	Args      []any
	Converter arguments.Converter
	// Options holds the statement's own keys, over those of its context.
	Options config.Options
	Began   time.Time
	// Tracker is nil if nobody wants a report.
	Tracker *result.Tracker
	Budget  *memory.Budget

	// memory is nil until Account opens it.
	memory *memory.Account
}

// Account returns the call's share of the budget. It is opened at first use, which comes
// before any of the call's goroutines. A statement that passes through needs none.
func (c *Call) Account() *memory.Account {
	if c.memory == nil {
		c.memory = c.Budget.Statement()
	}
	return c.memory
}

// Finish gives the call's memory back. If there are rows, it returns rows that do so
// when they are closed.
func (c *Call) Finish(rows result.Rows) result.Rows {
	if c.memory != nil && rows != nil {
		return &chargedRows{rows, c.memory}
	}
	c.memory.Close()
	return rows
}

type chargedRows struct {
	result.Rows
	memory *memory.Account
}

func (r *chargedRows) Close() error {
	defer r.memory.Close()
	return r.Rows.Close()
}

// Parse returns the statement's tree, if there is room for it.
func (c *Call) Parse() (syntax.Statement, error) {
	if err := c.Account().Grow("parsing the statement", TokenBytes*c.Outline.Tokens()); err != nil {
		return nil, err
	}
	return c.Tree()
}
