package kernel

import (
	"sync"
	"time"

	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Env is what one run of a statement gives its expressions. Goroutines share
// it; nobody changes it once it is in use.
type Env struct {
	// Args are the arguments, as value.FromDriver gave them.
	Args []value.Value
	Now  time.Time
	// Zone is nil for UTC.
	Zone ZoneSource
	// Encode, if set, gives argument i as its driver would send it for a parameter of a type.
	Encode func(i int, to value.Type) (value.Value, error)
	// Memory is charged for all that the run holds. It may be nil.
	Memory *memory.Account

	// Sets holds the *valueSet of each long IN list met so far, by *Expr.
	Sets sync.Map
}

// Account is env's Memory. Both may be nil.
func (env *Env) Account() *memory.Account {
	if env == nil {
		return nil
	}
	return env.Memory
}
