package kernel

import (
	"context"
	"errors"
	"strconv"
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
	// Context ends when the run's results are of no more use. It may be nil.
	Context context.Context

	// Sets is where package expr keeps each long IN list that it has hashed, by its
	// *expr.Expr.
	Sets sync.Map
}

// Account is env's Memory. Both may be nil.
func (env *Env) Account() *memory.Account {
	if env == nil {
		return nil
	}
	return env.Memory
}

// Until returns an Env like env, which may be nil, for work that ends with ctx.
func (env *Env) Until(ctx context.Context) *Env {
	if env == nil {
		return nil
	}
	return &Env{Args: env.Args, Now: env.Now, Zone: env.Zone, Encode: env.Encode, Memory: env.Memory, Context: ctx}
}

// Ended returns an error if the run has ended, so that long work can stop.
func (env *Env) Ended() error {
	if env == nil || env.Context == nil {
		return nil
	}
	return env.Context.Err()
}

// unchargedBytes is how much text a function may make before it is charged for memory.
const unchargedBytes = 64 << 10

// fewArguments is the most arguments that a call may have without a check of their total
// size. So few cannot make a result that is much larger than the largest of them.
const fewArguments = 3

// Scratch charges the statement's memory for the text that one function holds while it is
// computed for a batch.
type Scratch struct {
	Env  *Env
	Name string
	// uncharged counts the bytes that are not in charge yet.
	uncharged int
	charge    memory.Charge
}

// Grow adds so many bytes, and fails if the statement has no room for them.
func (s *Scratch) Grow(bytes int) error {
	if s.uncharged += bytes; s.uncharged < unchargedBytes {
		return nil
	}
	return s.chargeAll()
}

func (s *Scratch) chargeAll() error {
	if s.charge.Bytes() == 0 {
		account := s.Env.Account()
		if s.Env == nil {
			// A constant that is computed while planning is of use only if it is small.
			account = memory.NewBudget(unchargedBytes).Statement()
		}
		s.charge = account.For("the text that " + s.Name + " makes")
	}
	bytes := s.uncharged
	s.uncharged = 0
	return s.charge.Grow(bytes)
}

// Release gives back all that s was charged.
func (s *Scratch) Release() {
	if s.charge.Bytes() > 0 {
		s.charge.Release()
	}
}

// CheckRoom fails unless there is room for a result of so many bytes. A function calls it
// first if its result can be many times the size of its largest argument.
func (c *Call) CheckRoom(bytes int) error {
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

// Argument returns argument i of the statement, converted to the type of its parameter.
func (env *Env) Argument(i int, to value.Type) (value.Value, error) {
	if env.Encode == nil {
		return env.convertArgument(env.Args[i], to)
	}
	v, err := env.Encode(i, to)
	// A parameter that still has no type goes into a member's SQL, where the member types it.
	if err != nil || to.Untyped && v.Kind == value.Text {
		return v, err
	}
	return env.convertArgument(v, to)
}

// convertArgument does what PostgreSQL does with the text that lib/pq sends.
func (env *Env) convertArgument(v value.Value, to value.Type) (value.Value, error) {
	switch {
	case v.IsNull():
		return v, nil
	case to.Kind == value.Null:
		return value.Value{}, errors.New("its type cannot be determined")
	case v.Kind == value.Int && to.Kind == value.Int:
		return fitInt(v.Int, to)
	case v.Kind == value.Float && to.Kind == value.Float && to.Size != 4:
		return v, nil
	case v.Kind == value.Bool && to.Kind == value.Int:
		return value.OfInt(v.Int), nil
	case v.Kind.InStrs() && to.Kind == value.Bytes:
		return value.OfBytes(v.Str), nil
	case v.Kind.InStrs():
		return env.ParseTyped(to, v.Str)
	case v.IsZeroDate() && to.Kind.IsCalendar(), v.Kind == to.Kind && (v.Kind == value.Timestamp || v.Kind == value.Interval):
		v.Kind = to.Kind
		return v, nil
	case v.Kind == value.Timestamp:
		return env.ParseInput(to, v.String())
	case v.Kind == value.TimestampTZ:
		return convertTimeArgument(v, to)
	case v.Kind == value.Float && (!IsInf(v.Float) || !IsNumber(to.Kind)):
		return parseInput(to, strconv.FormatFloat(v.Float, 'f', -1, 64))
	}
	return parseInput(to, v.String())
}

func convertTimeArgument(v value.Value, to value.Type) (value.Value, error) {
	if v.IsInfinite() {
		return parseInput(to, v.String())
	}
	local := v.Time().In(time.FixedZone("", int(v.Scale)))
	if to.Kind == value.Time {
		// The server drops the date, also the one by which lib/pq delivers 24:00.
		local = time.Date(1970, 1, 1, local.Hour(), local.Minute(), local.Second(), local.Nanosecond(), time.UTC)
	}
	if to.Kind.IsCalendar() || to.Kind == value.Time {
		return value.OfTime(to.Kind, local), nil
	}
	return parseInput(to, local.Format("2006-01-02 15:04:05.999999Z07:00"))
}
