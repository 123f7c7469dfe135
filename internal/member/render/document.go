package render

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// DocumentReader is a Dialect whose server has jsonb's operators.
type DocumentReader interface {
	// Access applies one of those operators to a document and a constant of type argType. It
	// returns the zero Operand for what the server does not compute as we do.
	Access(p *Params, op string, doc Operand, arg value.Value, argType, result value.Type) (Operand, error)
}

// access renders an operator on jsonb, so that the member's indexes can serve it.
func (r *Renderer) access(e *expr.Expr) (Operand, bool) {
	reader, ok := r.Dialect.(DocumentReader)
	if !ok || len(e.Args) != 2 || !e.Args[0].Type.IsJSONB() || !e.Args[1].IsConstant() {
		return Operand{}, false
	}
	doc, ok := r.Operand(e.Args[0])
	if !ok || !doc.Type.IsJSONB() {
		return Operand{}, false
	}
	o, err := reader.Access(&r.Params, e.Name, doc, r.Constant(e.Args[1]), e.Args[1].Type, e.Type)
	if err != nil {
		r.Fail(err)
	}
	return o, o.Present != ""
}
