// Package mysql is the kind of member for MySQL and MariaDB: how to connect, read their catalog,
// write their SQL and decode their values.
//
// A mysql:// URL uses go-sql-driver/mysql, whose connections are wrapped as links for package wire.
// Where the two servers need different SQL, a statement holds both forms in executable comments,
// and each server skips the other's. A zero date is one such as 0000-00-00 or 2020-00-00.
package mysql

import (
	"cmp"
	"database/sql"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
)

type dialect struct {
	catalogState
	// repeatable says whether the default isolation level saw one state, when a table was last
	// described.
	repeatable atomic.Bool
	system     atomic.Pointer[systemZone]
}

// These are the optional interfaces that the dialect implements.
var _ interface {
	member.Adviser
	member.Clocked
	member.ExpressionTyper
	member.DependentFinder
	member.CapacityReporter
	member.NameFolder
	member.MentionLocker
	member.Replicator
	member.SessionLimiter
	member.SettingLister
	member.SettingCopier
	member.SkipDetector
	member.Stamper
	member.TrinoSource
	member.PartialPreparer
	member.ViewLister
	member.ZeroDateKeeper
	member.ZoneReporter
	render.TextInliner
	dml.CharsetChecker
	dml.TriggerFinder
} = (*dialect)(nil)

// New returns the dialect for one member.
func New() dml.Kind { return &dialect{} }

func (*dialect) Syntax() syntax.Dialect { return syntax.MySQL }

func (*dialect) Connect(scheme, dsn string) (*member.Pool, error) {
	own := dsn[len(scheme)+1:]
	if scheme != "mysql" && scheme != "mariadb" {
		return member.Registered(scheme, own)
	}
	parse := parseDSN
	if strings.HasPrefix(own, "//") {
		parse, own = parseURL, dsn
	}
	cfg, err := parse(own)
	if err != nil {
		return nil, err
	}
	if err := configureTLS(cfg); err != nil {
		return nil, err
	}
	cfg.Timeout = cmp.Or(cfg.Timeout, member.ConnectTimeout)
	// The driver would print to standard error what it also returns.
	cfg.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	// The server's limit on prepared statements is shared with all its clients.
	return &member.Pool{
		Connector: func(z *zone.Zone) (*wire.Connector, error) { return newConnector(connector, preparer(cfg, z)), nil },
		Address:   gate.Address{Server: cfg.Addr, User: cfg.User, Database: cfg.DBName},
		Wired:     true, Pinned: true,
		Password: cfg.Passwd, PrepareLookups: true, Statements: 32,
		OneStatement: !cfg.MultiStatements, Clock: clockOf(cfg),
	}, nil
}

func (*dialect) Classify(err error) member.Failure {
	if errors.Is(err, mysql.ErrInvalidConn) || isFull(err) {
		return member.Down
	}
	switch ErrorNumber(err) {
	case 1053, 1927, 4031: // Shutting down, killed, idle for too long.
		return member.Down
	case 1049, 1054, 1146, 1267, 1356, 1412: // Unknown names, a changed collation, view or table.
		return member.Changed
	case 1243, 1461, 1615: // A prepared statement is gone, has no room, or is outdated.
		return member.Stale
	}
	return member.Other
}

func (*dialect) Isolation(level sql.IsolationLevel) sql.IsolationLevel {
	return member.StandardIsolation(level)
}

func (d *dialect) Repeatable(level sql.IsolationLevel) bool {
	return level >= sql.LevelRepeatableRead || level == sql.LevelDefault && d.repeatable.Load()
}

// TrinoTypes leaves out TIMESTAMP, whose zone depends on the connector's settings,
// and FLOAT, which the server rounds as it sends it.
func (*dialect) TrinoTypes() []string {
	return strings.Fields(`tinyint smallint mediumint int bigint double decimal char varchar tinytext text mediumtext longtext
		varbinary tinyblob blob mediumblob longblob date datetime`)
}
