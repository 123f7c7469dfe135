package member

import (
	"context"

	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// Dialect is one kind of database. Each Member has its own instance.
type Dialect interface {
	Syntax() syntax.Dialect
	Driver
	Decoder
	render.Dialect
	Server
}

// Server is the part of a Dialect that asks the database. A member may be given another
// in its place, as a mock is. Optional interfaces that send statements are looked for on
// it, so that a Server is asked only what it offers to answer.
type Server interface {
	Catalog
	Transactor
}

// Driver is the client library by which a kind of database is reached.
type Driver interface {
	// Connect checks a DSN and makes its pool, without reaching any server. The
	// scheme is what stands before the DSN's first colon.
	Connect(scheme, dsn string) (*Pool, error)
	// Classify says what one of the driver's own errors means.
	Classify(err error) Failure
	// Fault says which fault, if any, one of the driver's own errors reports.
	Fault(err error) Fault
}

// Announcer is a Dialect whose server can announce changes.
type Announcer interface {
	// Listen blocks until ctx ends, and calls wake at each announcement.
	Listen(ctx context.Context, dsn string, wake func())
}

// Catalog finds a member's tables.
type Catalog interface {
	Tables(ctx context.Context, q Querier) ([]schema.TableName, error)
	// Describe returns nil for a table that does not exist. It leaves
	// Table.Member, Table.Key and Type.Home to its caller, and lists the primary
	// key first among the indexes.
	Describe(ctx context.Context, q Querier, schema, name string) (*schema.Table, error)
	// Declare describes a column of a type, as the member's catalog would.
	Declare(t syntax.TypeName, unsigned bool) schema.Column
	// Home is where a table with a bare name is created.
	Home(ask Asker) (Home, error)
	// IsSystem takes names in lower case; the schema may be empty.
	IsSystem(schema, name string) bool
}

// Decoder turns what a driver delivers into values.
type Decoder interface {
	// Verbatim reports whether the driver delivers values of a type as the very
	// bytes that we hold, and in which Go types.
	Verbatim(t value.Type) (asString, asBytes bool)
	// Decode appends one of the driver's values.
	Decode(t value.Type, src any, into *value.Vector) error
}
