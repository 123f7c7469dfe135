package parse

import (
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// windowScope holds one query block's named windows. They are defined after
// their uses, which are therefore filled in last.
type windowScope struct {
	named map[string]*syntax.Window
	uses  []windowUse
}

type windowUse struct {
	window *syntax.Window
	name   lex.Token
}

func (w *windowScope) resolve(p *parser) {
	for _, use := range w.uses {
		w.fill(p, use)
	}
	w.uses = nil
}

func (w *windowScope) fill(p *parser, use windowUse) {
	base, own := w.named[use.name.Text], use.window
	switch {
	case base == nil:
		p.Fail(use.name, "window %q is not defined", use.name.Text)
	case own.PartitionBy != nil, own.OrderBy != nil && base.OrderBy != nil,
		base.Frame != nil && (own.OrderBy != nil || own.Frame != nil):
		p.Fail(use.name, "the clauses of window %q cannot be overridden", use.name.Text)
	default:
		own.PartitionBy = base.PartitionBy
		if own.OrderBy == nil {
			own.OrderBy = base.OrderBy
		}
		if own.Frame == nil {
			own.Frame = base.Frame
		}
	}
}

func (p *parser) windowClause() {
	if !p.Accept("window") {
		return
	}
	scope := p.windows
	scope.named = map[string]*syntax.Window{}
	for more := true; more; more = p.Accept(",") {
		name := p.Peek()
		p.identifier()
		p.Expect("as")
		use := p.windowDefinition()
		if use.name.IsName() {
			scope.fill(p, use)
		}
		if scope.named[name.Text] != nil {
			p.Fail(name, "window %q is defined twice", name.Text)
		}
		scope.named[name.Text] = use.window
	}
}

// over reads what follows OVER.
func (p *parser) over() *syntax.Window {
	use := windowUse{window: &syntax.Window{}, name: p.Peek()}
	if p.Sees("(") {
		use = p.windowDefinition()
	} else {
		p.identifier()
	}
	if use.name.IsName() {
		p.windows.uses = append(p.windows.uses, use)
	}
	return use.window
}

func (p *parser) windowDefinition() windowUse {
	use := windowUse{window: &syntax.Window{}}
	p.Expect("(")
	if p.seesIdentifier() && !p.Peek().Is("partition", "rows", "range", "groups") {
		use.name = p.Next()
	}
	if p.Accept("partition", "by") {
		use.window.PartitionBy = list(p, p.expr)
	}
	use.window.OrderBy = p.orderBy()
	if p.Peek().Is("rows", "range", "groups") {
		use.window.Frame = p.frame()
	}
	p.Expect(")")
	return use
}

func (p *parser) frame() *syntax.Frame {
	frame := &syntax.Frame{Unit: p.Next().Text, End: syntax.Bound{Side: "current"}}
	between := p.Accept("between")
	frame.Start = p.bound()
	if between {
		p.Expect("and")
		frame.End = p.bound()
	}
	if p.Accept("exclude") && !p.Accept("no", "others") {
		frame.Exclude = p.AcceptPhrase("current row", "group", "ties")
		if frame.Exclude == "" {
			p.Expected("CURRENT ROW, GROUP, TIES or NO OTHERS")
		}
	}
	return frame
}

func (p *parser) bound() syntax.Bound {
	if p.Accept("current", "row") {
		return syntax.Bound{Side: "current"}
	}
	var bound syntax.Bound
	if !p.Accept("unbounded") {
		bound.Offset = p.expr()
	}
	if bound.Side = p.AcceptPhrase("preceding", "following"); bound.Side == "" {
		p.Expected("PRECEDING or FOLLOWING")
	}
	return bound
}
