package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// BeginLocked implements member.TableLocker.
func (dialect) BeginLocked(tables []*schema.Table) string {
	return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + lockScript(lockable(tables), -1)
}

// Lock implements member.TableLocker. It waits for one table at a time, with none of the others
// locked. Otherwise it could deadlock with DDL, and the server could pick the DDL as the victim.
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

// lockScript locks all the tables, but waits only for the one at index awaited, which it locks
// first.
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

// cannotLock reports whether err denies a lock on something that may still be readable.
func cannotLock(err error) bool {
	return HasState(err, "42501", "42809") // No privilege, or no table or view.
}

// replacedSQL compares the catalog's rows, which it reads in the transaction's snapshot, with the
// catalog's functions, which tell the present. A relation that the snapshot lacks has no rows in
// the snapshot either. The text follows a query asked(s, n) of schemas and names.
const replacedSQL = `, named AS (
 SELECT s, n, pg_catalog.to_regclass(pg_catalog.format('%I.%I', s, n))::oid FROM asked
), part(oid) AS (SELECT to_regclass FROM named` + partsSQL + `
SELECT EXISTS (SELECT FROM named JOIN pg_catalog.pg_namespace ns ON ns.nspname = s::name
  JOIN pg_catalog.pg_class c ON c.relnamespace = ns.oid AND c.relname = n::name WHERE c.oid <> to_regclass)
 OR EXISTS (SELECT FROM pg_catalog.pg_class c WHERE c.oid = ANY (ARRAY(SELECT oid FROM part)) AND CASE
  WHEN c.relfilenode <> 0 THEN c.relfilenode IS DISTINCT FROM pg_catalog.pg_relation_filenode(c.oid)
  WHEN c.relkind = 'p' THEN
   ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits i WHERE inhparent = c.oid AND to_jsonb(i)->>'inhdetachpending' IS DISTINCT FROM 'true' ORDER BY 1) <>
   ARRAY(SELECT oid FROM pg_catalog.pg_class WHERE oid = ANY (ARRAY(SELECT relid::oid FROM pg_catalog.pg_partition_tree(c.oid) WHERE parentrelid = c.oid)) ORDER BY 1)
  END)`

// Replaced implements member.TableLocker.
func (dialect) Replaced(ctx context.Context, q member.Querier, tables []*schema.Table) (bool, error) {
	// Arguments would cost a second round trip.
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = "(" + pq.QuoteLiteral(t.Schema) + ", " + pq.QuoteLiteral(t.Name) + ")"
	}
	query := "WITH RECURSIVE asked(s, n) AS (VALUES " + strings.Join(names, ", ") + ")" + replacedSQL
	answers, err := member.Collect(ctx, q, func(replaced *bool) []any { return []any{replaced} }, query)
	return slices.Contains(answers, true), err
}
