package driver

import (
	"database/sql"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/mediator/mediator/internal/config"
)

// Config says in Go what a DSN says in text. Only Members is required.
type Config struct {
	// Members lists the databases behind the driver.
	Members []Member
	// Dialect is the SQL that the application writes: "postgres", the
	// default, or "mysql".
	Dialect string
	// Default names the member for statements that name none; the first if empty.
	Default string
	// TimeZone is the zone of planned statements and of members' sessions, such as
	// "Europe/Paris", or "+05:30" for that far east of UTC. If empty, it is the
	// session zone of the default member.
	TimeZone string
	// Collation is the order of text in planned statements where no COLLATE
	// names one; code points if empty.
	Collation string
	// Store keeps join indexes, views and snapshots: a file, or a postgres:// URL
	// that replicas share. Without one they end with the sql.DB.
	Store string
	// Poll is how often members' change logs are read; 100ms if zero.
	Poll time.Duration
	// Retention is how long members keep captured changes; an hour if zero.
	Retention time.Duration
	// Memory bounds the bytes that statements, join indexes and caches hold
	// together. If zero, it is three quarters of GOMEMLIMIT or else of the
	// container's or machine's memory, and the snapshot cache takes at most 256 MB.
	Memory int64
	// Multiwrite says what happens when a transaction writes to a second member:
	// "refuse", the default, or "besteffort", which commits one after another.
	Multiwrite string
	// ReadOnly rules out any write, DDL or capture in the members, and any change
	// to the store, so that read rights on both are enough.
	ReadOnly bool
	// Options holds default USING keys, such as "freshness = '1s'".
	Options string
	// Engine names the Trino cluster for queries with plan = engine. It is "trino:"
	// followed by a DSN of Trino's Go client.
	Engine string
	// Logger records index builds, snapshots and failures; nothing is logged if nil.
	Logger *slog.Logger
	// TracerProvider gives each statement a span. If nil, only a statement whose
	// context has a span that is being recorded gets one, from that span's provider.
	TracerProvider trace.TracerProvider
	// MeterProvider gets the metrics; the global one if nil.
	MeterProvider metric.MeterProvider
}

// Member is one of the databases behind the driver. It has either a DSN or a DB.
type Member struct {
	// Name is what statements call the member, as crm in crm.customers.
	Name string
	// DSN is a URL, or a registered driver's name, a colon and its own DSN.
	DSN string
	// DB is a pool that the application has opened. The mediator borrows it, and
	// never closes it.
	DB *sql.DB
	// Dialect is "postgres", "mysql" or "sqlite". It is needed only where the
	// driver's name does not tell.
	Dialect string
	// Notify makes a PostgreSQL member announce changes between polls.
	Notify bool
	// MaxConns bounds the connections that statements use. If it is zero, they
	// keep to a share of what the server allows.
	MaxConns int
	// MaxLifetime and MaxIdleTime close the member's connections, as in database/sql.
	// If they are zero, a server's connections close after 30 seconds of idleness.
	MaxLifetime, MaxIdleTime time.Duration
	// Tables lists the bare table names that mean this member. For a sqlmock
	// member, an entry such as "orders (id bigint primary key, note text)" declares
	// a table, which queries across members need.
	Tables []string
	// TrustPolls makes a join index's reads of a MySQL member faster, by leaving
	// it to polls to notice that a table was altered or lost its triggers. Until
	// the next one, an answer may then mix two states of the member.
	TrustPolls bool
	// Catalog is the member's catalog in the Engine; its Name if empty.
	Catalog string
}

func (c Config) internal() config.Config {
	members := make([]config.Member, len(c.Members))
	for i, m := range c.Members {
		members[i] = config.Member(m)
	}
	return config.Config{
		Members: members, Dialect: c.Dialect, Default: c.Default, TimeZone: c.TimeZone, Collation: c.Collation,
		Store: c.Store, Poll: c.Poll, Retention: c.Retention, Memory: c.Memory, Multiwrite: c.Multiwrite,
		ReadOnly: c.ReadOnly, Options: c.Options, Engine: c.Engine,
		Logger: c.Logger, TracerProvider: c.TracerProvider, MeterProvider: c.MeterProvider,
	}
}
