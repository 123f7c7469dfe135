// Package mock is the Server of a member whose handle is a go-sqlmock mock.
//
// A mock fails on any statement that its test does not expect, so it must get only
// those that the application's statement needs. Its Server therefore answers from
// declared tables, and offers none of the optional interfaces by which a database is
// asked about itself. Its SQL is still that of a real kind of database.
package mock

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/schema"
)

// Server implements member.Server, member.StandIn and dml.Dialect.
type Server struct {
	// Dialect writes as the real kind does. It is embedded as an interface, which hides the kind's
	// optional interfaces.
	dml.Dialect
	kind   dml.Kind
	name   string
	tables []*schema.Table
}

var _ member.StandIn = (*Server)(nil)

// New makes the Server of the member with this name. It has no tables yet.
func New(name string, kind dml.Kind) *Server { return &Server{Dialect: kind, kind: kind, name: name} }

// Refuse implements member.StandIn.
func (*Server) Refuse(work string) error { return fmt.Errorf("a mock cannot %s", work) }

// Behavior keeps only those parts of the real kind's behavior that cost no statement.
func (s *Server) Behavior() member.Behavior {
	kind := s.kind.Behavior()
	return member.Behavior{
		IgnoresReadOnly: true, InProcess: kind.InProcess, TakesForeignWrites: kind.TakesForeignWrites,
		NoQuestions: true, NoOwnTransactions: true, Serial: true, VerbatimErrors: true, KeepsConnections: true,
	}
}

// Isolation implements member.Transactor.
func (s *Server) Isolation(level sql.IsolationLevel) sql.IsolationLevel {
	return s.kind.Isolation(level)
}

// Repeatable is always true, since nothing changes a mock between two reads.
func (*Server) Repeatable(sql.IsolationLevel) bool { return true }

// DefaultIsolation says that there is no choice.
func (*Server) DefaultIsolation(context.Context, member.Querier) (sql.IsolationLevel, error) {
	return sql.LevelDefault, nil
}

// Alive is always true: only the application ends a mock's transaction.
func (*Server) Alive(context.Context, *sql.Tx) bool { return true }
