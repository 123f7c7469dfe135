package bind

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/planner/internal/logical"
)

// Index binds a join index. The definition lacks its plans. join is what they are to
// be made from, and has a scan for each of the definition's relations.
func Index(req plan.Request, c *syntax.CreateIndex) (def *indexdef.Definition, join *logical.Query, _ error) {
	b := newBinder(req, Mode{Own: true})
	j, sc, err := b.fromList(c.From, c.Where, nil)
	if err != nil {
		return nil, nil, err
	}
	if err := checkIndexable(b, j); err != nil {
		return nil, nil, err
	}
	blk := &block{}
	if err := blk.bindItems(b.inClause(sc, "INCLUDE"), c.Include); err != nil {
		return nil, nil, err
	}
	included := logical.ColumnSet{}
	for _, f := range blk.fields {
		// The mysql dialect selects a boolean as a number.
		column := f.expr.BareColumn()
		if column == nil {
			return nil, nil, fmt.Errorf("INCLUDE takes columns, and %s is none", b.columns.Format(f.expr))
		}
		included[column.Index] = true
	}

	def = &indexdef.Definition{Name: c.Name.Text, Conds: j.Conds}
	for _, s := range b.scans {
		stored := s.KeyAnd(included)
		def.Relations = append(def.Relations, indexdef.Relation{
			Member: s.Member, Table: s.Table, First: s.First, Stored: stored,
			Watched: s.AppendPositions(stored, logical.ColumnsOf(j.Conds...)),
		})
	}
	return def, &logical.Query{Root: j, Columns: b.columns, Scans: b.scans}, nil
}

func checkIndexable(b *binder, j *logical.Join) error {
	notTable := func(n logical.Node) bool {
		_, ok := n.(*logical.Scan)
		return !ok
	}
	if at := slices.IndexFunc(j.Attached, logical.Attachment.Volatile); at >= 0 {
		return fmt.Errorf("a join index cannot depend on the volatile function %s", j.Attached[at].Expansion.Calls[0].Name)
	}
	if len(j.Attached) > 0 || slices.ContainsFunc(j.Inner, notTable) {
		return errors.New("a join index holds inner joins of tables: outer joins, subqueries and grouping are not supported")
	}
	if len(j.Inner) < 2 {
		return errors.New("a join index joins at least two tables")
	}
	for _, s := range b.scans {
		switch {
		case s.Member == nil:
			return fmt.Errorf("mediator.%s cannot be indexed", s.Table.Name)
		case s.Table.View:
			return s.Member.Wrap(fmt.Errorf("%s is a view: index the tables beneath it", s.Table.Name))
		case s.Table.Key == nil:
			return s.Member.Wrap(fmt.Errorf("table %s has no key: a join index needs a primary key, or a unique key of NOT NULL columns,"+
				" that no inheritance child can repeat", s.Table.Name))
		}
	}
	for _, c := range j.Conds {
		if c.ReadsSession() {
			return fmt.Errorf("a join index cannot depend on the session's user, database or schema, as %s does", b.columns.Format(c))
		}
		if c.ReadsClock() {
			return fmt.Errorf("a join index cannot depend on the time, as %s does", b.columns.Format(c))
		}
	}
	return nil
}
