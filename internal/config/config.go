// Package config holds what users tell the mediator, and what it reports back.
//
// Config, Member and Report mirror the types of package driver, so that the packages
// beneath it can use them. Options are the keys of a USING list, with which a statement
// chooses its plan and says how fresh its answer must be. docs/learn/snapshots.md explains the
// keys about snapshots, such as the bands icb and ocb.
package config

import (
	"database/sql"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
)

// Config is driver.Config, where its fields are described.
type Config struct {
	Members        []Member
	Dialect        string
	Default        string
	TimeZone       string
	Collation      string
	Store          string
	Poll           time.Duration
	Retention      time.Duration
	Memory         int64
	Multiwrite     string
	ReadOnly       bool
	Options        string
	Engine         string
	Logger         *slog.Logger
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
}

// Member is driver.Member.
type Member struct {
	Name                     string
	DSN                      string
	DB                       *sql.DB
	Dialect                  string
	Notify                   bool
	MaxConns                 int
	MaxLifetime, MaxIdleTime time.Duration
	Tables                   []string
	TrustPolls               bool
	Catalog                  string
}
