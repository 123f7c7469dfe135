package postgres

import (
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// accessTypes has the type of each operator's right side.
var accessTypes = map[string]string{
	"->": "text", "->>": "text", "?": "text", "@>": "jsonb",
	"#>": "text[]", "#>>": "text[]", "?|": "text[]", "?&": "text[]",
	"@?": "jsonpath", "@@": "jsonpath",
}

func (d dialect) Access(p *render.Params, op string, doc render.Operand, arg value.Value, argType, result value.Type) (render.Operand, error) {
	name, known := accessTypes[op]
	if argType.Kind == value.Int {
		name = typeName(argType)
	}
	if !known || name == "int8" || doc.Traits.Has(recoded) {
		return render.Operand{}, nil
	}
	// Only a known key matches an index on an expression.
	p.OneOff = true
	c := schema.Column{Type: result}
	sql, err := d.Store(p, c, arg)
	return d.Operand(c, "("+doc.Present+" "+op+" "+sql+"::"+name+")"), err
}
