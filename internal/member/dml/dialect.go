package dml

import (
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Dialect is what differs between members in how they are written.
type Dialect interface {
	// WriteRules returns the fixed facts about the member's writes.
	WriteRules() Rules
	// Strict returns the first word of a statement, with whatever makes the statement fail on a
	// value that does not fit, and store 0 in an Auto column as 0.
	Strict(verb string) string
	// Guard returns an ending for an INSERT that keeps out rows which repeat a unique key. It is
	// given any one column of the table and, if only one key counts, that key's columns.
	Guard(column string, key []string) string
	// Trap returns the SQL by which a row is proposed.
	Trap(p Proposal) Trap
	// Guarded reports whether err is the failure that a Guard or a Trap causes on a conflict.
	Guarded(err error) bool
	// Repeats reports whether err says that a row clashes with another.
	Repeats(err error) bool
}

// Rules are the fixed facts about a member's writes.
type Rules struct {
	// Returns is set when every write takes RETURNING.
	Returns bool
	// Skips is set when a Guard leaves rows out. Otherwise it fails the statement.
	Skips bool
	// WatchesOneKey is set when a Trap must be told its key.
	WatchesOneKey bool
	// ChecksEachRow is set when a foreign key is checked before the statement ends.
	ChecksEachRow bool
	// NumbersNull is set when NULL in an Auto column asks for an id. DEFAULT may then mean 0.
	NumbersNull bool
	// Lock ends a read that locks its rows. It is empty where a write locks the whole database.
	// LocksGaps is set when it also locks the places of missing rows.
	Lock      string
	LocksGaps bool
	// CountsChanged is set when UPDATE counts only the rows that it changes.
	CountsChanged bool
	// Step is a query for the distance between two generated ids. It is set where ids cannot be
	// returned.
	Step string
	// Infers is set when a value has no type until a column gives it one.
	Infers bool
	// Instants is set when a timestamp's offset counts, whatever its column's type.
	Instants bool
	// ZeroDates is set when the member can store MySQL's dates with a zero part.
	ZeroDates bool
	// Defer is the statement that puts off deferrable constraints. A dialect needs it if it sets
	// schema.Writing.Deferrable.
	Defer string
	// UnderPolicies is a format for a query that selects 1 if row-level security applies to a table,
	// whose name is its argument. A dialect needs it if it sets schema.Writing.DeletePolicy.
	UnderPolicies string
}

func dialectOf(m *member.Member) Dialect { return m.Server.(Dialect) }

// RulesOf returns the facts about the member's writes.
func RulesOf(m *member.Member) Rules { return dialectOf(m).WriteRules() }

// OnConflict begins a Guard in the standard way. A nil key stands for any.
func OnConflict(key []string) string {
	if key == nil {
		return " ON CONFLICT"
	}
	return " ON CONFLICT (" + strings.Join(key, ", ") + ")"
}

// Rounder is a member.Server whose database may silently store another value than it is given.
type Rounder interface {
	// Doubts reports whether any column might store v as another value.
	Doubts(v value.Value) bool
	// Keeps fails if c would store v as another value. It is for values that are in doubt.
	Keeps(c schema.Column, v value.Value) error
}

// RounderOf returns the member's Rounder, or nil.
func RounderOf(m *member.Member) Rounder {
	if rounder, ok := m.Server.(Rounder); ok {
		return rounder
	}
	return nil
}

// Kind is all that a kind of database must implement.
type Kind interface {
	member.Dialect
	Dialect
}
