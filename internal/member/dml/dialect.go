package dml

import (
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// Dialect is what differs between members in how they are written.
type Dialect interface {
	WriteRules() Rules
	// Strict is the first word of a statement, with whatever makes it fail on a
	// value that does not fit, and take 0 as a value of an Auto column.
	Strict(verb string) string
	// Guard ends an INSERT so that it writes no row that repeats a unique key. It
	// is given any one column of the table, and those of the key if only one counts.
	Guard(column string, key []string) string
	Trap(p Proposal) Trap
	// Guarded reports whether err is a Guard's or a Trap's.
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
	// NumbersNull is set when NULL asks for an id. DEFAULT may then mean 0.
	NumbersNull bool
	// Lock ends a read that locks its rows, and is empty where a write locks the
	// whole database. LocksGaps is set when it also locks the rows that are missing.
	Lock      string
	LocksGaps bool
	// CountsChanged is set when UPDATE counts only the rows that it changes.
	CountsChanged bool
	// Step, where ids cannot be returned, selects the distance between two of them.
	Step string
	// Infers is set when a value has no type until a column gives it one.
	Infers bool
	// Instants is set when a timestamp's offset counts, whatever its column's type.
	Instants bool
	// ZeroDates is set when it can store MySQL's dates with a zero part.
	ZeroDates bool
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

// Rounder is a Writer whose own statements may store a value as another, and say nothing.
type Rounder interface {
	// Doubts reports whether any column might do that to v.
	Doubts(v value.Value) bool
	// Keeps fails if c would do it to a value that is in doubt.
	Keeps(c schema.Column, v value.Value) error
}

// RounderOf returns the member's, or nil.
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
