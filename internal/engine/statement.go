package engine

import (
	"database/sql/driver"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// statement is one SQL text, with what has been worked out about it. All
// sessions share it.
type statement struct {
	outline *outline.Outline
	options config.Options
	tree    func() (syntax.Statement, error)
	route   atomic.Pointer[route]
	// cached is set if the text is short enough to be kept.
	cached bool
	// usesLabels is set once a plan of it has sorted by an enum's labels.
	usesLabels atomic.Bool

	mu    sync.Mutex
	plans map[planKey]cachedPlan
}

const (
	maxCachedStatements = 1024
	// Longer texts have their values inlined, and seldom come twice.
	maxCachedText = 32 << 10
)

// statementCache keeps statements by their text.
type statementCache struct {
	*memory.Cache[string, *statement]
}

func newStatementCache(budget *memory.Budget) statementCache {
	return statementCache{memory.NewCache[string, *statement](budget, "statements", maxCachedStatements, math.MaxInt)}
}

func (c statementCache) get(text string, d syntax.Dialect) (*statement, error) {
	st, fresh, known := c.Get(text)
	if !known {
		o, err := outline.Scan(text, d)
		if err != nil {
			return nil, err
		}
		tree := sync.OnceValues(func() (syntax.Statement, error) { return parse.Statement(o) })
		st = &statement{outline: o, tree: tree, cached: len(text) <= maxCachedText}
		if st.options, err = optionsOf(o.Options); err != nil {
			return nil, err
		}
	}
	if st.cached && !fresh {
		c.Put(text, st, st.weight())
	}
	return st, nil
}

// weight estimates what the cache keeps for a text and for its plans.
func (st *statement) weight() int {
	st.mu.Lock()
	defer st.mu.Unlock()
	bytes := len(st.outline.Text) + tokenBytes*st.outline.Tokens()
	for _, p := range st.plans {
		bytes += p.bytes
	}
	return bytes
}

// arguments puts args in the order of the statement's placeholders.
func (st *statement) arguments(args []driver.NamedValue) ([]any, error) {
	if len(args) != len(st.outline.Params) {
		return nil, fmt.Errorf("the statement takes %d arguments, but got %d", len(st.outline.Params), len(args))
	}
	values := make([]any, len(args))
	for i, name := range st.outline.Params {
		at := i
		if name != "" && args[i].Name != "" {
			if at = indexOfName(args, name); at < 0 {
				return nil, fmt.Errorf("no argument is named %q", name)
			}
		}
		values[i] = args[at].Value
	}
	return values, nil
}

func indexOfName(args []driver.NamedValue, name string) int {
	for i, a := range args {
		if a.Name == name {
			return i
		}
	}
	return -1
}
