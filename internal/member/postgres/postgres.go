// Package postgres is the kind of member for PostgreSQL: how to connect, read its catalog, write
// its SQL and decode its values.
//
// A postgres:// URL uses lib/pq, whose connections are wrapped as links for package wire. Any other
// registered driver, such as pgx, is used as it is. A session is shared if a pooler in transaction
// mode passes it to other clients between transactions.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/zone"
)

type dialect struct {
	// wrapped says whether pgx is behind the handle's driver, once that is known.
	wrapped *atomic.Pointer[bool]
}

// These are the optional interfaces that the dialect implements.
var _ interface {
	member.Adviser
	member.Announcer
	member.ArgumentSpeller
	member.ExpressionTyper
	member.DependentFinder
	member.CapacityReporter
	member.Poolable
	member.Replicator
	member.SessionLimiter
	member.SettingLister
	member.SettingCopier
	member.Stamper
	member.TrinoSource
	member.TableLocker
	member.WriteDetector
	member.ZoneReporter
	render.DocumentReader
	render.NestedReader
	render.TextInliner
	dml.BulkWriter
} = dialect{}

// New returns the dialect for one member.
func New() dml.Kind { return dialect{new(atomic.Pointer[bool])} }

func (dialect) Syntax() syntax.Dialect { return syntax.Postgres }

func (dialect) Listen(ctx context.Context, dsn string, wake func()) { listen(ctx, dsn, wake) }

func (dialect) Connect(scheme, dsn string) (*member.Pool, error) {
	own := dsn[len(scheme)+1:]
	if scheme != "postgres" && scheme != "postgresql" {
		return otherDriver(scheme, own)
	}
	if strings.HasPrefix(own, "//") {
		own = scheme + ":" + own
	}
	if isURL(own) {
		var err error
		if own, err = checkURL(own); err != nil {
			return nil, err
		}
	}
	cfg, err := pq.NewConfig(own)
	if !isURL(own) && misread(own, cfg, err) {
		return nil, errors.New("the DSN is neither a postgres:// URL nor a valid list of key=value settings")
	}
	if err != nil {
		return nil, err
	}
	if cfg.ConnectTimeout == 0 && !strings.Contains(own, "connect_timeout") {
		cfg.ConnectTimeout = member.ConnectTimeout
	}
	sensor := newPoolerSensor()
	return &member.Pool{
		Connector: func(z *zone.Zone) (*wire.Connector, error) {
			connector, err := pq.NewConnectorConfig(inZone(cfg, z))
			if err != nil {
				return nil, err
			}
			return newConnector(connector, sensor, pinner(cfg)), nil
		},
		Address: gate.Address{Server: fmt.Sprint(cfg.Host, ":", cfg.Port), User: cfg.User, Database: cmp.Or(cfg.Database, cfg.User)},
		Pooler:  &sensor.Pooler,
		Wired:   true, Pinned: !cfg.BinaryParameters,
		DSN: own, Password: cfg.Password,
		// Poolers that cannot keep prepared statements call for this setting.
		Prepare: !cfg.BinaryParameters,
	}, nil
}

// misread reports whether the driver or the server would complain of a key=value
// list in words that may quote a password.
func misread(dsn string, cfg pq.Config, err error) bool {
	for key := range cfg.Runtime {
		if strings.ContainsAny(key, ":@") {
			return true
		}
	}
	return err != nil && (strings.Contains(dsn, "password") || strings.Contains(dsn, "@"))
}

func otherDriver(name, dsn string) (*member.Pool, error) {
	pool, err := member.Registered(name, dsn)
	if err != nil {
		return nil, err
	}
	isPgx := strings.HasPrefix(name, "pgx")
	if isPgx {
		pool.Open = func(z *zone.Zone) (*sql.DB, error) { return sql.Open(name, forPgx(dsn, z)) }
	}
	if u, err := url.Parse(dsn); err == nil && u.User != nil {
		pool.Password, _ = u.User.Password()
	}
	if cfg, err := pq.NewConfig(dsn); err == nil && isPgx {
		pool.DSN, pool.Password = dsn, cfg.Password
	}
	return pool, nil
}

func (dialect) Classify(err error) member.Failure {
	var coded interface{ SQLState() string }
	if !errors.As(err, &coded) {
		return member.Other
	}
	if isFull(err) {
		return member.Down
	}
	switch state := coded.SQLState(); state {
	case "57P01", "57P02", "57P03", "57P05": // Shutting down or starting.
		return member.Down
	case "42P01", "42703", "3F000", "42883", "42804", "22P02": // Unknown names, and types that no longer suit.
		return member.Changed
	case "26000":
		return member.Stale
	case "XX000":
		if strings.Contains(err.Error(), "could not open relation with OID") { // It was dropped as the statement began.
			return member.Changed
		}
	case "0A000":
		if e, ok := errors.AsType[*pq.Error](err); ok && e.Routine == "RevalidateCachedQuery" {
			return member.Stale
		}
	default:
		if strings.HasPrefix(state, "08") && state != "08P01" {
			return member.Down
		}
	}
	return member.Other
}

func (dialect) Isolation(level sql.IsolationLevel) sql.IsolationLevel {
	return member.StandardIsolation(level)
}

func (dialect) Repeatable(level sql.IsolationLevel) bool { return level >= sql.LevelRepeatableRead }

func (dialect) TrinoTypes() []string {
	return strings.Fields("bool int2 int4 int8 float4 float8 numeric text varchar bpchar bytea uuid date timestamp timestamptz")
}
