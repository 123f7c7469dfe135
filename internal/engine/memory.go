package engine

import (
	"unsafe"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

const (
	// defaultCache is the snapshot cache's room when memory is not set.
	defaultCache = 256 << 20
	// tokenBytes estimates what a token takes, with its share of a tree.
	tokenBytes = 160
	cellBytes  = int(unsafe.Sizeof(dml.Cell{}))

	rowsToWrite = "the rows of a write"
)

// setMemory takes the option memory, which is 0 if it is not set.
func (e *Engine) setMemory(limit int64) {
	if e.cacheRoom = limit; limit == 0 {
		limit = memory.Default()
		e.cacheRoom = min(limit, defaultCache)
	}
	e.memory = memory.NewBudget(limit)
	e.statements = newStatementCache(e.memory)
	e.effects = newEffectsCache(e.memory)
}

// account opens the statement's account at first use, which comes before any
// of its goroutines. A statement that passes through needs none.
func (x *execution) account() *memory.Account {
	if x.memory == nil {
		x.memory = x.session.engine.memory.Statement()
	}
	return x.memory
}

// closeAccount returns the statement's memory, or leaves that to its rows.
func (x *execution) closeAccount(out *outcome) {
	if x.memory != nil && out.rows != nil {
		out.rows = &chargedRows{out.rows, x.memory}
	} else {
		x.memory.Close()
	}
}

type chargedRows struct {
	Rows
	memory *memory.Account
}

func (r *chargedRows) Close() error {
	defer r.memory.Close()
	return r.Rows.Close()
}

// parse returns the statement's tree, if there is room for it.
func (x *execution) parse() (syntax.Statement, error) {
	if err := x.account().Grow("parsing the statement", tokenBytes*x.statement.outline.Tokens()); err != nil {
		return nil, err
	}
	return x.statement.tree()
}

// madeText counts the bytes that values have made in the given columns of rows.
func madeText(columns []int, values []*expr.Expr, rows []dml.Row) (bytes int) {
	for i, e := range values {
		for r := 0; e != nil && e.MakesText() && r < len(rows); r++ {
			bytes += len(rows[r][columns[i]].Str)
		}
	}
	return bytes
}

// chargeTally charges what an insert has kept since the last call.
func (w *writer) chargeTally() error {
	const keyBytes = 80
	bytes := keyBytes * (len(w.tally.seen) - w.tally.chargedKeys)
	for _, row := range w.tally.returned[w.tally.chargedRows:] {
		bytes += value.RowBytes(row)
	}
	w.tally.chargedRows, w.tally.chargedKeys = len(w.tally.returned), len(w.tally.seen)
	return w.query.execution.memory.Grow(rowsToWrite, bytes)
}
