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

// notable is how much text a function makes before it asks for memory.
const notable = 64 << 10

// fewArguments cannot make a result so much larger than any of them that it must
// be charged before it is made.
const fewArguments = 3

// Scratch is the text that one function holds while it is computed for a batch.
type Scratch struct {
	Env  *Env
	Name string
	// unasked counts the bytes that are not in charge yet.
	unasked int
	charge  memory.Charge
}

func (s *Scratch) Grow(bytes int) error {
	if s.unasked += bytes; s.unasked < notable {
		return nil
	}
	return s.ask()
}

func (s *Scratch) ask() error {
	if s.charge.Bytes() == 0 {
		account := s.Env.Account()
		if s.Env == nil {
			// A constant that is computed while planning is of use only if it is small.
			account = memory.NewBudget(notable).Statement()
		}
		s.charge = account.For("the text that " + s.Name + " makes")
	}
	bytes := s.unasked
	s.unasked = 0
	return s.charge.Grow(bytes)
}

func (s *Scratch) Release() {
	if s.charge.Bytes() > 0 {
		s.charge.Release()
	}
}

// fits fails unless there is room for a result of so many bytes. A function asks
// it first if its result can be many times the size of its largest argument.
func (c *Call) fits(bytes int) error {
	s := Scratch{Env: c.Env, Name: c.Name}
	err := s.Grow(bytes)
	s.Release()
	return err
}

// argumentBytes is the length of all of c's strings.
func (c *Call) argumentBytes() (n int) {
	for i := range c.Args {
		n += len(c.Args[i].Str)
	}
	return n
}
