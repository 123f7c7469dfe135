package engine

import (
	"database/sql/driver"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/options"
	"github.com/mediator/mediator/internal/engine/route"
	"github.com/mediator/mediator/internal/engine/run"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// statement is one SQL text, with what has been worked out about it. All sessions share it.
type statement struct {
	outline *outline.Outline
	// options holds the keys in its text.
	options config.Options
	// tree parses the text when it is first called.
	tree  func() (syntax.Statement, error)
	route route.Cache
	plans run.PlanCache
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
	keep := len(text) <= maxCachedText
	st, fresh, known := c.Get(text)
	if !known {
		o, err := outline.Scan(text, d)
		if err != nil {
			return nil, err
		}
		tree := sync.OnceValues(func() (syntax.Statement, error) { return parse.Statement(o) })
		st = &statement{outline: o, tree: tree}
		if keep {
			st.plans.Room = c.Cache
		}
		if st.options, err = options.FromList(o.Options); err != nil {
			return nil, err
		}
	}
	if keep && !fresh {
		c.Put(text, st, st.weight())
	}
	return st, nil
}

// weight estimates what the cache keeps for a text and for its plans.
func (st *statement) weight() int {
	return len(st.outline.Text) + run.TokenBytes*st.outline.Tokens() + st.plans.Bytes()
}

// arguments puts args in the order of the statement's placeholders.
func (st *statement) arguments(args []driver.NamedValue) ([]any, error) {
	if len(args) != len(st.outline.Params) {
		hint := ""
		if len(args) < len(st.outline.Params) && st.outline.MayMeanOperator() {
			hint = ": a ? counts as a placeholder, so for the JSON operator write jsonb_exists, jsonb_exists_any or jsonb_exists_all"
		}
		return nil, fmt.Errorf("the statement takes %d arguments, but got %d%s", len(st.outline.Params), len(args), hint)
	}
	values := make([]any, len(args))
	for i, name := range st.outline.Params {
		at := i
		if name != "" && args[i].Name != "" {
			at = slices.IndexFunc(args, func(a driver.NamedValue) bool { return a.Name == name })
			if at < 0 {
				return nil, fmt.Errorf("no argument is named %q", name)
			}
		}
		values[i] = args[at].Value
	}
	return values, nil
}
