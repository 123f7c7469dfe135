package session

import (
	"context"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/queue"
)

// Config is what the sessions of one engine have in common.
type Config struct {
	Transactions txn.Config
	Settings     settings.Config
	Catalog      *catalog.Catalog
	// ReadOnly is mediator.readonly.
	ReadOnly bool
	// Wrote is called when a write through a session has ended in a member.
	Wrote func(*member.Member)
}

// State is for one goroutine at a time.
type State struct {
	Conns    *conns.Set
	Settings *settings.Manager
	Catalog  *catalog.Scope

	config *Config
	host   transactionHost
}

// New returns the State of a new session. The client is nil if no pool can be bounded.
func New(config *Config, client *queue.Client) *State {
	s := &State{Conns: conns.NewSet(client), Catalog: catalog.NewScope(config.Catalog), config: config}
	s.Settings = settings.NewManager(&config.Settings, s.Conns, s.Catalog)
	s.host = transactionHost{dialect: config.Settings.Dialect, conns: s.Conns, settings: s.Settings, catalog: s.Catalog, wrote: config.Wrote}
	return s
}

// Reset discards the session's state, with the connections that hold it. No transaction
// may be open.
func (s *State) Reset() {
	s.Conns.Reset()
	s.Settings.Reset()
	s.Catalog.DropPrivate()
}

// StartStep begins a statement. The step is nil outside a transaction.
func (s *State) StartStep(ctx context.Context) (context.Context, *txn.Step) {
	stepCtx, step := s.Conns.Tx.StartStep(ctx)
	s.finishLastStatement(ctx) // It may need the step.
	return stepCtx, step
}

// EndStep takes a statement's error, which may be nil, and returns the one to report.
func (s *State) EndStep(step *txn.Step, err error) error {
	if err != nil {
		s.Conns.SuspectAll()
	}
	return step.End(err)
}

// finishLastStatement does what had to wait until the last statement's rows were closed.
func (s *State) finishLastStatement(ctx context.Context) {
	if s.Settings.Discarded() && s.Conns.Tx == nil {
		s.Reset()
	}
	s.Settings.Complete(ctx)
}
