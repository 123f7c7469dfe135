package bind

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// parcel is a subquery that is being written out for its member, with the CTEs that it names.
type parcel struct {
	member.Subquery
	binder *binder
	member *member.Member
	// outlines has one for each text in it.
	outlines []*outline.Subquery
	// definitions are the items of its WITH, each after those that it names.
	definitions []*schema.Computed
	enclosed    []*enclosure
	recursive   bool
	// key computes the text of the outer values, if it has any.
	key *expr.Expr
}

// enclosure is a CTE that is sent along.
type enclosure struct {
	cte *cte
	// text is nil while it is being written. mentions counts those outside itself.
	text     *outline.Subquery
	mentions int
}

// spellsDate finds the strings that may be instants.
var spellsDate = regexp.MustCompile(`\d{4}|\d[-/]\d`)

func (b *binder) pack(s *syntax.Source) (*parcel, error) {
	p := &parcel{binder: b}
	body, _, err := p.write(s, b.ctes)
	if err != nil {
		return nil, err
	}
	p.Body, p.member = body, cmp.Or(p.member, b.req.Default)
	if p.member == nil || p.member.Syntax != b.typed.Dialect {
		return nil, errors.New("it has no table, and the default member does not speak the statement's dialect")
	}
	for i, definition := range p.definitions {
		switch {
		case i > 0:
			p.With.Write(", ")
		case p.recursive:
			p.With = &schema.Computed{Parts: []string{"WITH RECURSIVE "}}
		default:
			p.With = &schema.Computed{Parts: []string{"WITH "}}
		}
		p.With.Append(definition)
	}
	if len(p.enclosed) > 0 && p.isWhole(p.enclosed[0]) {
		// From a query further in, * would leave out the columns of SEARCH and CYCLE.
		p.With.Write(" ")
		p.With.Append(body)
		p.With, p.Body = nil, p.With
	}
	return p, nil
}

// isWhole reports whether e is a CTE that escapes as a whole.
func (p *parcel) isWhole(e *enclosure) bool {
	return slices.Contains(p.binder.escapes.mentioned, e.cte)
}

// write returns s with the names that its tables have in their member.
func (p *parcel) write(s *syntax.Source, ctes []*cte) (*schema.Computed, *outline.Subquery, error) {
	b := p.binder
	o, err := outline.ScanSubquery(s.Text, b.typed.Dialect)
	switch {
	case err != nil:
		return nil, nil, err
	case o.Refusal != "":
		return nil, nil, errors.New(o.Refusal)
	}
	if err := b.countTerms(o.Tokens()); err != nil {
		return nil, nil, err
	}
	p.outlines, p.Calls = append(p.outlines, o), append(p.Calls, o.Called...)
	p.CallsUnknown = p.CallsUnknown || len(o.Unknown) > 0
	p.Random, p.Ordered = p.Random || o.Random, p.Ordered || o.Ordered
	if b.literalZone != nil && b.typed.Dialect == syntax.Postgres && o.HasString(spellsDate.MatchString) {
		p.LiteralZone = b.literalZone()
	}
	names := make([]syntax.Name, len(o.Tables))
	for i, ref := range o.Tables {
		if names[i], err = p.nameInMember(ref.Name, ctes); err != nil {
			return nil, nil, err
		}
	}
	text := &schema.Computed{Parts: o.Split(names)}
	for _, arg := range s.Params() {
		if arg >= len(b.req.Args) {
			return nil, nil, errors.New("a definition cannot hold placeholders")
		}
		text.Holes = append(text.Holes, expr.Param(arg, b.req.Args[arg]))
	}
	if len(text.Parts) != len(text.Holes)+1 {
		return nil, nil, errors.New("it is no single query")
	}
	return text, o, nil
}

func quotedName(parts ...string) (name syntax.Name) {
	for _, part := range parts {
		if part != "" {
			name = append(name, syntax.Ident{Text: part, Quoted: true})
		}
	}
	return name
}

// nameInMember takes in what a name in FROM means. A table gets its schema, so that no CTE can hide it.
func (p *parcel) nameInMember(name syntax.Name, ctes []*cte) (syntax.Name, error) {
	b := p.binder
	defer func(own []*cte) { b.ctes = own }(b.ctes)
	b.ctes = ctes
	if c := b.findCTE(name); c != nil {
		if c.isPart {
			return nil, fmt.Errorf("it reads %s, which is a part of a statement that writes", c.Name.Text)
		}
		if c.binding {
			return nil, fmt.Errorf("it is part of the recursive query %s", c.Name.Text)
		}
		return quotedName(c.Name.Text), p.enclose(c)
	}
	found, err := b.req.Resolve(name)
	switch {
	case err != nil:
		return nil, err
	case found.View != nil:
		return nil, fmt.Errorf("it reads the mediator view %s", name)
	case found.Member == nil:
		return nil, fmt.Errorf("%s is the mediator's own table", name)
	case p.member != nil && found.Member != p.member:
		return nil, fmt.Errorf("its tables are in members %s and %s", p.member.Name, found.Member.Name)
	case found.Member.Syntax != b.typed.Dialect:
		return nil, fmt.Errorf("the member of %s does not speak the statement's dialect", found.Table.Name)
	}
	p.member, p.Tables = found.Member, append(p.Tables, found.Table)
	return quotedName(found.Table.Schema, found.Table.Name), nil
}

// enclose adds c to the parcel's WITH unless it is there.
func (p *parcel) enclose(c *cte) error {
	if at := slices.IndexFunc(p.enclosed, func(e *enclosure) bool { return strings.EqualFold(e.cte.Name.Text, c.Name.Text) }); at >= 0 {
		switch known := p.enclosed[at]; {
		case known.cte != c:
			return fmt.Errorf("the name %s has two meanings in it", c.Name.Text)
		case known.text != nil:
			known.mentions++
		default:
			p.recursive = true
		}
		return nil
	}
	s := syntax.SourceOf(c.Query)
	if s == nil {
		return fmt.Errorf("it reads %s, which is no query", c.Name.Text)
	}
	e := &enclosure{cte: c, mentions: 1}
	p.enclosed = append(p.enclosed, e)
	body, o, err := p.write(s, c.visibleCTEs)
	if err != nil {
		return err
	}
	d := p.binder.typed.Dialect
	names := make([]string, len(c.Columns))
	for i, column := range c.Columns {
		names[i] = syntax.Quote(d, column.Text)
	}
	definition := &schema.Computed{Parts: []string{syntax.Quote(d, c.Name.Text)}}
	if len(names) > 0 {
		definition.Write(" (" + strings.Join(names, ", ") + ")")
	}
	definition.Write(" AS ")
	if c.Materialized && d == syntax.Postgres {
		definition.Write("MATERIALIZED ")
	}
	definition.Write("(")
	definition.Append(body)
	definition.Write(strings.TrimSpace(") " + s.Tail))
	e.text, p.definitions = o, append(p.definitions, definition)
	return nil
}

// checkShared fails if the parcel has a copy of a CTE that must be computed once, and that is
// also read elsewhere.
func (p *parcel) checkShared() error {
	for _, e := range p.enclosed {
		// The CTE that escapes as a whole is shared afterwards.
		if e.cte.Mentions <= e.mentions || p.isWhole(e) {
			continue
		}
		if e.cte.Materialized || p.View.IsVolatile() && p.mayVary(e) {
			return fmt.Errorf("it shares %s with the rest of the statement, and that must be computed once", e.cte.Name.Text)
		}
	}
	return nil
}

// mayVary reports whether e is volatile. For one that names another, any that is enclosed counts.
func (p *parcel) mayVary(e *enclosure) bool {
	writes := func(name string) bool { return slices.Contains(p.Writers, name) }
	varies := func(e *enclosure) bool {
		return e.text.Random || p.View.Subquery.Acts && len(e.text.Unknown) > 0 || slices.ContainsFunc(e.text.Called, writes)
	}
	isNamed := func(other *enclosure) bool { return other != e && e.text.Mentions(other.cte.Name.Text) }
	return varies(e) || slices.ContainsFunc(p.enclosed, isNamed) && slices.ContainsFunc(p.enclosed, varies)
}

// probe has the member describe the parcel.
func (p *parcel) probe() error {
	_, err := p.binder.req.Probe(member.Probe{Member: p.member, Computed: p.Before(nil, ""), Subquery: &p.Subquery})
	return err
}
