package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
)

func tablesOf(queries []*member.Query) (tables []*schema.Table) {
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

// verify follows the run's reads of a member, which a transaction was to keep in one state.
func (s *memberState) verify() error {
	if s.statements > 1 && !s.loose {
		s.run.query.noteApart(tablesOf(s.queries))
	}
	if len(s.unsure) == 0 || s.statements == 0 || !s.buffered() {
		return nil
	}
	if s.own != nil {
		return s.member.Verify(s.run.ctx, s.own, s.unsure)
	}
	err := s.member.Verify(s.run.ctx, s.snapshot, s.unsure)
	if errors.Is(err, member.ErrReplaced) {
		s.replaced, s.loose = true, true
		return nil
	}
	return err
}

// noteApart reports on tables of one member that several statements have read.
func (q *query) noteApart(tables []*schema.Table) {
	if slices.ContainsFunc(tables, func(t *schema.Table) bool { return t.Unversioned }) {
		q.execution.tracker.update(func(r *config.Report) { r.MayBeTorn = true })
	}
}

func (q *query) noteCopiesApart(p *plan.Plan) {
	if q.copies != nil && q.execution.tracker != nil {
		q.noteApart(copiedApart(p))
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
