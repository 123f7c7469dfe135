package sqlite

import (
	"fmt"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
)

func (dialect) Declare(t syntax.TypeName, _ bool) (c schema.Column) {
	name := t.Name
	if len(t.Args) > 0 {
		name += fmt.Sprintf("(%d,%d)", t.Args[0], append(t.Args, 0)[1])
	}
	c.Type, c.Traits = declaredType(name)
	return c
}
