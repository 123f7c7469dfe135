package txn

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
)

// WithModes returns options as changed by modes such as "read only" or "serializable".
func WithModes(options sql.TxOptions, modes []string) (sql.TxOptions, error) {
	for _, mode := range modes {
		switch level, isLevel := member.IsolationNamed(mode); {
		case isLevel:
			options.Isolation = level
		case mode == "read only" || mode == "read write":
			options.ReadOnly = mode == "read only"
		case mode != "not deferrable" && mode != "deferred":
			return options, fmt.Errorf("the transaction mode %s is not supported", strings.ToUpper(mode))
		}
	}
	return options, nil
}

// SetModes runs SET TRANSACTION. The member told, if it is not nil, has run it already.
func (t *Transaction) SetModes(ctx context.Context, modes []string, told *member.Member) error {
	options, err := WithModes(t.options, modes)
	if err != nil || options == t.options {
		return err
	}
	text := "SET TRANSACTION READ WRITE"
	if options.ReadOnly {
		text = "SET TRANSACTION READ ONLY"
	}
	if options.Isolation != t.options.Isolation {
		text += ", ISOLATION LEVEL " + strings.ToUpper(options.Isolation.String())
	}
	// A PostgreSQL application may turn read-only at any point, which other members
	// would refuse. They are not told, and EnlistFor refuses their writes.
	anytime := t.config.Dialect == syntax.Postgres && options.ReadOnly && options.Isolation == t.options.Isolation
	for _, p := range t.participants {
		if p.member == told || anytime && p.member.Syntax != syntax.Postgres && p.member.HasSessions() {
			continue
		}
		if err := t.step.use(ctx, p); err != nil {
			return err
		}
		if err := p.exec(ctx, text); err != nil {
			return fmt.Errorf("SET TRANSACTION must come before the transaction's other statements: %w", err)
		}
		p.readOnly = options.ReadOnly
	}
	t.options = options
	return nil
}
