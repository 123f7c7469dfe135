package dml

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// A BEFORE trigger may change a new row, including its key, or keep it out of the table. Only the
// member then knows whether the row conflicts, and with what values. So the row is proposed to the
// member with a Trap, which tells both.

// Proposal is a row that is about to be inserted, in its member's SQL.
type Proposal struct {
	// Table is the table's name with its schema, and Alias is what its columns are qualified by.
	Table, Alias string
	// Key lists the columns of the unique key to watch, and is nil for any.
	Key []string
	// Column is one that may be assigned.
	Column string
	// Wanted are the columns to keep if the row conflicts, and Reads select them under Alias.
	Wanted []schema.Column
	Reads  []string
	// Serial tells this proposal from earlier ones.
	Serial uint64
}

// Trap is the SQL by which a Proposal is made.
type Trap struct {
	// Guard ends the INSERT. On a conflict it locks the stored row, and writes nothing.
	Guard string
	// Caught selects the wanted columns of the row that conflicted, if one did.
	// It is empty where triggers cannot change a row.
	Caught string
	// Clear, if set, removes the caught row from the connection, which others will use.
	Clear string
	// Again and AgainGuard are set where Guard fails the statement, and so undoes the triggers'
	// work. They begin and end an INSERT that repeats that work and skips the row.
	Again, AgainGuard string
}

// TriggerFinder is a member.Server whose descriptions are not renewed when a table's triggers
// change.
type TriggerFinder interface {
	// BeforeInsert asks for the present value of schema.Writing.BeforeInsert.
	BeforeInsert(ctx context.Context, q member.Querier, t *schema.Table) (bool, error)
}

// BeforeInsert reports whether a trigger may change a new row, or keep it out.
func (w *TableWriter) BeforeInsert(ctx context.Context) (bool, error) {
	finder, ok := w.Member.Server.(TriggerFinder)
	if !ok {
		return w.Table.Writing.BeforeInsert, nil
	}
	found, err := finder.BeforeInsert(ctx, w.On, w.Table)
	return found, w.Member.Wrap(err)
}

// Offer says what an upsert needs of a row that conflicts.
type Offer struct {
	// Keys are the unique keys that count as conflicts. Assigned is a column that the upsert may
	// write. Wanted lists the columns of the new row that the upsert reads.
	Keys     [][]int
	Assigned int
	Wanted   []int
}

// Propose inserts a row, and fires its triggers once. If the row repeats a key, Propose inserts
// nothing and returns the row as the triggers left it.
func (w *TableWriter) Propose(ctx context.Context, in Insertion, o Offer, row Row) (out Written, conflicting Row, err error) {
	if in.Arbiter != nil || !RulesOf(w.Member).WatchesOneKey {
		return w.propose(ctx, in, o, row)
	}
	for _, key := range o.Keys {
		in.Arbiter = key
		err = w.Savepoint(ctx, "insert", func() (err error) {
			out, conflicting, err = w.propose(ctx, in, o, row)
			return err
		})
		if member.FaultOf(err) != member.Duplicate {
			break
		}
	}
	return out, conflicting, err
}

func (w *TableWriter) propose(ctx context.Context, in Insertion, o Offer, row Row) (_ Written, _ Row, failure error) {
	s, rows := w.newStatement(), []Row{row}
	p := Proposal{
		Table: s.table, Alias: s.renderer.Qualifier, Key: s.names(in.Arbiter), Column: s.name(o.Assigned), Reads: s.reads(o.Wanted), Serial: rand.Uint64(),
	}
	for _, c := range o.Wanted {
		p.Wanted = append(p.Wanted, w.Table.Columns[c])
	}
	trap := dialectOf(w.Member).Trap(p)
	in.guard = trap.Guard
	out, err := w.Insert(ctx, in, rows)
	tripped := err != nil && dialectOf(w.Member).Guarded(err)
	if err != nil && trap.Clear != "" {
		defer func() {
			if _, err := w.exec(ctx, w.newStatement(), trap.Clear); failure == nil {
				failure = err
			}
		}()
	}
	if !tripped && (err != nil || out.Count > 0 || trap.Again != "") {
		return out, nil, err
	}
	if trap.Caught != "" {
		caught, err := w.query(ctx, s, trap.Caught, o.Wanted)
		if err != nil || len(caught) == 0 {
			return Written{}, nil, err
		}
		row = slices.Clone(row)
		for _, c := range o.Wanted {
			row[c] = caught[0][c]
		}
	}
	if tripped {
		s = w.newStatement()
		again, err := w.send(ctx, s, s.insertion(w.Member, in, rows, trap.Again)+trap.AgainGuard, nil)
		if err == nil && again.Count > 0 {
			err = w.Member.Wrap(errors.New("a trigger gives the row another key each time, which an upsert cannot follow"))
		}
		return Written{}, row, err
	}
	return Written{}, row, nil
}
