package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/result"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
)

// TablesOf lists the tables that the queries read, each once.
func TablesOf(queries []*member.Query) (tables []*schema.Table) {
	for _, q := range queries {
		for _, t := range q.Tables() {
			tables = withTable(tables, t)
		}
	}
	return tables
}

func withTable(tables []*schema.Table, t *schema.Table) []*schema.Table {
	if slices.ContainsFunc(tables, func(other *schema.Table) bool { return other.TableName == t.TableName }) {
		return tables
	}
	return append(tables, t)
}

// verify checks, after the reads, that their transaction has kept the member in one state.
func (s *memberReads) verify() error {
	if s.statements > 1 && !s.stateEach {
		noteApart(s.run.tracker, TablesOf(s.queries))
	}
	if len(s.unverified) == 0 || s.statements == 0 || !s.buffered() {
		return nil
	}
	if s.held != nil {
		return s.member.Verify(s.run.ctx, s.held, s.unverified)
	}
	err := s.member.Verify(s.run.ctx, s.snapshot, s.unverified)
	if errors.Is(err, member.ErrReplaced) {
		s.replaced, s.stateEach = true, true
		return nil
	}
	return err
}

// noteApart takes tables of one member that several statements have read. It reports that
// the answer may be torn if transactions do not cover one of them.
func noteApart(tracker *result.Tracker, tables []*schema.Table) {
	if slices.ContainsFunc(tables, func(t *schema.Table) bool { return t.Unversioned }) {
		tracker.Update(func(r *config.Report) { r.MayBeTorn = true })
	}
}

func (q *Query) noteCopiesApart(p *plan.Plan) {
	if q.snapshots != nil && q.call.Tracker != nil {
		noteApart(q.call.Tracker, copiedApart(p))
	}
}

// copiedApart lists the snapshots' tables that p reads beside another of their member.
func copiedApart(p *plan.Plan) (tables []*schema.Table) {
	for r := range plan.ReadsOf[*plan.Copy](p) {
		for other := range plan.ReadsOf[*plan.Copy](p) {
			if other.Table.Member == r.Table.Member && other.Table.TableName != r.Table.TableName {
				tables = append(tables, r.Table)
				break
			}
		}
	}
	return tables
}

// apartNotes tells EXPLAIN which members p may see in several states.
func apartNotes(p *plan.Plan) (notes []string) {
	tables := copiedApart(p)
	for r := range plan.ReadsOf[*plan.MemberRead](p) {
		if len(p.Queries(r.Member)) > 1 {
			tables = append(tables, r.Query.Tables()...)
		}
	}
	for _, t := range tables {
		note := fmt.Sprintf("the answer may be torn: member %s is read in several statements, and its transactions may not cover %s", t.Member, t.Name)
		if t.Unversioned && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
