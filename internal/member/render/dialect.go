package render

import (
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Dialect is what differs between members in the SQL that we send.
type Dialect interface {
	// Quote quotes an identifier.
	Quote(name string) string
	// Placeholder names a statement's n-th argument, counted from 1. Its text may
	// be the same for every n.
	Placeholder(n int) (text string, numbered bool)
	// Read returns the expression by which a column is selected.
	Read(c schema.Column, ref string) string
	// Operand says how the member computes with a column.
	Operand(c schema.Column, ref string) Operand
	// Fetch returns the expression by which an exact form of o is selected.
	Fetch(o Operand, form string) string
	// Floor returns the greatest value that is no greater than v and that o can be compared with.
	// It returns NULL if v is below them all. An error means that there is no such value, and that
	// no value of o equals v.
	Floor(o Operand, v value.Value) (floor value.Value, equal bool, err error)
	// Probes reports whether the probe of o can be compared with v.
	Probes(o Operand, v value.Value) bool
	// Literal writes v for a comparison with s. v is NULL or comes from Floor.
	Literal(p *Params, s Side, v value.Value) string
	// In tests for membership of rows, which are given by column.
	In(p *Params, sides []Side, columns [][]value.Value, not bool) string
	// Like writes a condition that is true exactly when o matches the pattern or, with not, when it
	// fails to. It is called only for an operand that has a Like form.
	Like(p *Params, o Operand, pattern Pattern, not bool) (string, error)
	// Collated returns o as it compares in the named collation, either with other operands of its
	// family or with the values.
	Collated(o Operand, collation string, values []value.Value) (Operand, bool)
	// Arithmetic adds, subtracts or multiplies numbers to give one of type t.
	Arithmetic(op string, t value.Type, l, r Operand) (Operand, bool)
	// Sum adds up o exactly, and says as which type the result decodes.
	Sum(o Operand, distinct bool, t value.Type) (string, value.Type, bool)
	// Store writes v as a value to assign to c.
	Store(p *Params, c schema.Column, v value.Value) (string, error)
	// Value writes v where no operand gives it a context.
	Value(p *Params, v value.Value) string
	// Rules returns the fixed facts about the member's SQL.
	Rules() Rules
}

// Rules are the fixed facts about a member's SQL.
type Rules struct {
	// ChunkKeys and ChunkBytes bound the keys of one statement; 0 is no bound.
	ChunkKeys, ChunkBytes int
	// NullsLow is set when NULL sorts before other values by default, and
	// NullsClause when ORDER BY takes NULLS FIRST and NULLS LAST.
	NullsLow, NullsClause bool
	// KeepsScale is set when CASE leaves each decimal the scale that it has.
	KeepsScale bool
	// Double is a format that rounds an exact number to the nearest 8-byte float.
	Double string
	// Coerces is set when a column rounds or rejects a value that does not fit it.
	Coerces bool
	// AssignsInTurn is set when a value of UPDATE sees the assignments before it.
	AssignsInTurn bool
	// Defaults is set when DEFAULT is a value, and DefaultRow inserts a row of
	// nothing else.
	Defaults   bool
	DefaultRow string
	// UpdateLock and ShareLock end a read that locks its rows. Both are empty for SQLite, where a
	// transaction that has read a row cannot write once another transaction has written.
	UpdateLock, ShareLock string
	// LimitsBranch is set when the read must put the LIMIT on its Branch. With a LIMIT of its own,
	// the branch would be copied to a temporary table.
	LimitsBranch bool
}
