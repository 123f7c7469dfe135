package bind

import (
	"fmt"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

// Parts binds the parts of a statement that writes, each as a statement of its own. To a
// later part, an earlier one is a table of the rows that it gave.
type Parts struct {
	// Plan has a place for each part. The caller must fill one before it binds the next.
	Plan *plan.Writes

	req plan.Request
	// with is the clause that holds the writes, if any. places has the position in it of
	// each part but main.
	with   *syntax.Query
	places []int
	main   syntax.Statement
	// targets lists the table of each write.
	targets []schema.TableName
}

// Split finds the parts of s. Beside the writes and the main statement, they are the CTEs
// that are mentioned several times, since all parts must get the same rows from them.
func Split(req plan.Request, s syntax.Statement) (*Parts, error) {
	if _, isQuery := s.(*syntax.Query); isQuery {
		return nil, unsupported("a write inside a subquery")
	}
	p := &Parts{req: req, with: &syntax.Query{}, main: s}
	if s, ok := s.(*syntax.WritingWith); ok {
		p.with, p.main = &syntax.Query{With: s.With, Recursive: s.Recursive}, s.Main
		if err := p.findTargets(); err != nil {
			return nil, err
		}
	}
	for i, c := range p.with.With {
		if isPart(c) {
			p.places = append(p.places, i)
		}
	}
	p.Plan = &plan.Writes{Parts: make([]plan.Part, len(p.places)+1)}
	return p, nil
}

func isPart(c syntax.CTE) bool { return c.Write != nil || c.Mentions > 1 }

// findTargets fills in targets, and makes sure that one member has them all.
func (p *Parts) findTargets() error {
	var statements []syntax.Statement
	for _, c := range p.with.With {
		statements = append(statements, c.Write)
	}
	var written *member.Member
	for _, s := range append(statements, p.main) {
		t := targetOf(s)
		if t == nil {
			continue
		}
		found, err := resolveWritable(p.req, t.Name)
		if err != nil {
			return err
		}
		if written != nil && found.Member != written {
			return fmt.Errorf("a statement that writes two members, %s and %s, is not supported: send a statement to each, "+
				"which one transaction may do with mediator.multiwrite=besteffort", written.Name, found.Member.Name)
		}
		written, p.targets = found.Member, append(p.targets, found.Table.TableName)
	}
	return nil
}

// targetOf returns the table that a statement of PostgreSQL writes, or nil.
func targetOf(s syntax.Statement) *syntax.Table {
	switch s := s.(type) {
	case *syntax.Insert:
		return s.Table
	case *syntax.Merge:
		return s.Table
	case *syntax.Update:
		return tablesOf(s.From...)[0]
	case *syntax.Delete:
		return tablesOf(s.From...)[0]
	}
	return nil
}

// Bind binds the i-th part. If that reads any rows, bound is the query for them, and the
// caller must put its plan into the part.
func (p *Parts) Bind(i int, mode Mode) (part plan.Part, bound *Bound, _ error) {
	err := bindWith(p.req, mode, func(b *binder) (err error) {
		s, own := p.declare(b, i)
		part, bound = plan.Part{}, nil
		var rel *relation
		var results []field
		switch q, isQuery := s.(*syntax.Query); {
		case s == nil:
			if rel, err = b.mention(own); err == nil {
				results = rel.fields
			}
		case isQuery:
			b.root = q
			rel, err = b.query(q, nil)
		default:
			w := &writeBinder{binder: b, out: &plan.Write{}, targets: p.targets}
			err = w.statement(s)
			part.Write, rel = w.out, w.source
			for at, e := range w.out.Returning {
				results = append(results, field{name: w.out.Columns[at].Name, expr: e})
			}
			if err == nil && own != nil && results != nil {
				results, err = b.nameColumns(own, results)
			}
		}
		if err != nil {
			return err
		}
		if own != nil {
			part.Rows = tableOf(own.Name.Text, results)
		}
		if rel != nil {
			bound = b.finish(rel)
		}
		return nil
	})
	return part, bound, err
}

// declare brings into sight the CTEs that the i-th part sees. It returns the part's CTE,
// unless it is the main statement, and its statement, unless it is a CTE that only reads.
func (p *Parts) declare(b *binder, i int) (s syntax.Statement, own *cte) {
	b.declare(p.with, nil)
	for n, at := range p.places {
		b.ctes[at].isPart, b.ctes[at].rows = true, p.Plan.Parts[n].Rows
	}
	if i == len(p.places) {
		return p.main, nil
	}
	own = b.ctes[p.places[i]]
	if own.Write == nil {
		own.isPart, own.Mentions = false, 1
	}
	b.ctes = own.visibleCTEs
	return own.Write, own
}

// partRows guesses the rows of a part. They are few beside a table's, and so give it keys.
const partRows = 10

func tableOf(name string, fields []field) *schema.Table {
	t := &schema.Table{TableName: schema.TableName{Name: name}, Rows: partRows}
	for _, f := range fields {
		t.Columns = append(t.Columns, schema.Column{Name: f.name, Type: f.expr.Type})
	}
	return t
}

// partScan binds a mention of a CTE that is a part of its own.
func (b *binder) partScan(c *cte) (*relation, error) {
	switch {
	case c.rows == nil:
		return nil, unsupported(fmt.Sprintf("in a statement that writes, a mention of %q before the end of its definition", c.Name.Text))
	case c.rows.Columns == nil:
		return nil, fmt.Errorf("WITH query %q does not have a RETURNING clause", c.Name.Text)
	}
	return b.scan(nil, c.rows, c.Name.Text), nil
}
