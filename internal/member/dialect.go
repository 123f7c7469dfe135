package member

import (
	"context"
	"database/sql"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Dialect is what package member needs of one kind of database. Each Member has its own instance.
type Dialect interface {
	Syntax() syntax.Dialect
	Driver
	Decoder
	render.Dialect
	Server
}

// Server is the part of a Dialect that sends statements to the database. Spec.Server can replace
// it, as it does for a mock. Optional interfaces that send statements are looked for on the Server
// and not on the Dialect, so a replacement is asked only what it implements.
type Server interface {
	Catalog
	Transactor
}

// Driver is the part of a Dialect that knows the client library.
type Driver interface {
	// Connect checks a DSN and makes its pool, without reaching any server. The
	// scheme is what stands before the DSN's first colon.
	Connect(scheme, dsn string) (*Pool, error)
	// Classify says what one of the driver's own errors means for the mediator.
	Classify(err error) Failure
	// Fault says which fault, if any, one of the driver's own errors reports.
	Fault(err error) Fault
}

// Catalog finds a member's tables.
type Catalog interface {
	Tables(ctx context.Context, q Querier) ([]schema.TableName, error)
	// Describe returns nil for a table that does not exist. It lists the primary key first among
	// the indexes. Its caller fills in Table.Member, Table.Key and Type.Home.
	Describe(ctx context.Context, q Querier, schemaName, name string) (*schema.Table, error)
	// Declare describes a column of a type, as the member's catalog would.
	Declare(t syntax.TypeName, unsigned bool) schema.Column
	// Home is where a table with a bare name is created.
	Home(ask Asker) (Home, error)
	// IsSystem reports whether a table belongs to the database's own catalog. The names are in
	// lower case, and the schema may be empty.
	IsSystem(schemaName, name string) bool
}

// Decoder turns what a driver delivers into values.
type Decoder interface {
	// Verbatim reports whether a string, and whether a []byte, from the driver is already a value
	// of the type, byte for byte. Such values bypass Decode.
	Verbatim(t value.Type) (asString, asBytes bool)
	// Decode appends one of the driver's values.
	Decode(t value.Type, src any, into *value.Vector) error
}

// Transactor is how a kind of database runs transactions.
type Transactor interface {
	// Isolation returns the nearest level that is at least as strict, and that the driver accepts.
	Isolation(level sql.IsolationLevel) sql.IsolationLevel
	// Repeatable reports whether a transaction at an accepted level sees one state.
	Repeatable(level sql.IsolationLevel) bool
	// DefaultIsolation asks at which level q begins transactions. It gives
	// sql.LevelDefault where there is no choice.
	DefaultIsolation(ctx context.Context, q Querier) (sql.IsolationLevel, error)
	// Alive reports whether tx is still open and usable in the server.
	Alive(ctx context.Context, tx *sql.Tx) bool
	// Behavior says how the database departs from the usual.
	Behavior() Behavior
}
