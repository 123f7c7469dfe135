package txn

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// Config is what the transactions of one engine have in common.
type Config struct {
	// Dialect is the application's. It decides what a failed statement does to a transaction.
	Dialect syntax.Dialect
	// Multiwrite lets a transaction write to several members, at the risk of a partial commit.
	Multiwrite bool
	Members    *catalog.Members
}

// Transaction is for one goroutine at a time. A nil one stands for no transaction in
// the methods that say so.
type Transaction struct {
	config *Config
	conns  Connections
	events Events
	// ctx ends the statement under way when the application gives up.
	ctx     context.Context
	options sql.TxOptions
	// participants are in the order in which they joined.
	participants []*participant
	// writers lists the members that were written, in the order of their first writes.
	writers []*member.Member
	// savepoints are set again in members that join later.
	savepoints []savepoint
	// step is the latest statement.
	step *Step
	// failure is why no statement may run. A rollback to a savepoint clears it.
	failure error
	// committedByDDL lists the members in which DDL has committed a part of the work.
	committedByDDL []*member.Member
	// ended is set by Commit and Rollback.
	ended bool
}

// Begin starts a transaction, in no member yet.
func Begin(ctx context.Context, config *Config, conns Connections, events Events, options sql.TxOptions) *Transaction {
	return &Transaction{config: config, conns: conns, events: events, ctx: ctx, options: options}
}

// Context returns the context that bounds the transaction.
func (t *Transaction) Context() context.Context { return t.ctx }

// Options returns the present isolation level and read-only mode.
func (t *Transaction) Options() sql.TxOptions { return t.options }

// Failed reports whether the transaction refuses statements until it is rolled back.
// t may be nil.
func (t *Transaction) Failed() bool { return t != nil && t.failure != nil }

// HasBranches reports whether any member has joined. t may be nil.
func (t *Transaction) HasBranches() bool { return t != nil && len(t.participants) > 0 }

// Members lists those that have joined, in order.
func (t *Transaction) Members() []*member.Member {
	members := make([]*member.Member, len(t.participants))
	for i, p := range t.participants {
		members[i] = p.member
	}
	return members
}

// Branch returns the branch in m, or nil if m has not joined. t may be nil.
func (t *Transaction) Branch(m *member.Member) Branch {
	if p := t.participant(m); p != nil {
		return p.branch
	}
	return nil
}

// Usage returns what the transaction has done in m. t may be nil.
func (t *Transaction) Usage(m *member.Member) Usage {
	if p := t.participant(m); p != nil {
		return p.usage
	}
	return Usage{}
}

// Touch notes that a read in m, which must have joined, takes locks or may write.
func (t *Transaction) Touch(m *member.Member) { t.participant(m).usage.Touched = true }

func (t *Transaction) participant(m *member.Member) *participant {
	if t == nil {
		return nil
	}
	for _, p := range t.participants {
		if p.member == m {
			return p
		}
	}
	return nil
}

func (t *Transaction) wrote(m *member.Member) bool { return slices.Contains(t.writers, m) }

func memberNames(members []*member.Member) string {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	return strings.Join(names, ", ")
}
