package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// BeginLocked implements member.TableLocker.
func (dialect) BeginLocked(tables []*schema.Table) string {
	return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + lockScript(lockable(tables), -1)
}

// Lock implements member.TableLocker. It waits for one table at a time, with none of the
// others locked: a deadlock with the DDL could make that the victim.
func (d dialect) Lock(ctx context.Context, tx member.Querier, tables []*schema.Table) (bool, error) {
	const savepoint, rounds = "SAVEPOINT _mediator_hold", 3
	locked := lockable(tables)
	for try := 0; len(locked) > 0; try++ {
		script, last := lockScript(locked, try%len(locked)), try == rounds*len(locked) || len(locked) == 1
		if last {
			// Tables that are never free together are waited for as one statement would.
			script = ""
			for _, t := range locked {
				script += lockTable(t) + "; "
			}
		}
		_, err := tx.ExecContext(ctx, savepoint+"; "+script+"RELEASE "+savepoint)
		if err == nil {
			break
		}
		if _, failure := tx.ExecContext(ctx, "ROLLBACK TO "+savepoint+"; RELEASE "+savepoint); failure != nil {
			return false, err
		}
		if cannotLock(err) {
			return false, nil
		}
		if last || d.Fault(err) != member.LockTimeout {
			return false, err
		}
	}
	return true, nil
}

// lockScript waits only for the table at an index, which it locks first.
func lockScript(tables []*schema.Table, awaited int) string {
	var b strings.Builder
	if awaited >= 0 {
		b.WriteString(lockTable(tables[awaited]) + "; ")
	}
	for i, t := range tables {
		if i != awaited {
			b.WriteString(lockTable(t) + " NOWAIT; ")
		}
	}
	return b.String()
}

func lockable(tables []*schema.Table) []*schema.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool { return t.Unlockable })
}

// lockTable takes the lock of a read, without taking the transaction's snapshot.
func lockTable(t *schema.Table) string {
	return "LOCK TABLE " + Quote(t.Schema) + "." + Quote(t.Name) + " IN ACCESS SHARE MODE"
}

// cannotLock reports whether err denies a lock on what may yet be read.
func cannotLock(err error) bool {
	return HasState(err, "42501", "42809") // No privilege, or no table or view.
}
