package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine/options"
	"github.com/mediator/mediator/internal/engine/registry"
	"github.com/mediator/mediator/internal/engine/session"
	"github.com/mediator/mediator/internal/engine/settings"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/engine/zones"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/internal/zone"
)

const (
	defaultPoll      = 100 * time.Millisecond
	defaultRetention = time.Hour
	// defaultCache is the room of the snapshot cache when mediator.memory is not set.
	defaultCache = 256 << 20
)

// New checks a configuration and connects to nothing.
func New(c config.Config) (*Engine, error) {
	if c.Poll < 0 || c.Retention < 0 || c.Memory < 0 {
		return nil, errors.New("poll, retention and memory cannot be negative")
	}
	multiwrite := strings.EqualFold(c.Multiwrite, "besteffort")
	if !multiwrite && c.Multiwrite != "" && !strings.EqualFold(c.Multiwrite, "refuse") {
		return nil, fmt.Errorf("unknown multiwrite %q: it is refuse or besteffort", c.Multiwrite)
	}
	e := &Engine{collation: c.Collation, hub: telemetry.NewHub(c.Logger), tracing: c.TracerProvider, metering: c.MeterProvider}
	e.capture = capture.Settings{
		Poll: cmp.Or(c.Poll, defaultPoll), Retention: cmp.Or(c.Retention, defaultRetention), ReadOnly: c.ReadOnly,
		Hooks: new(testhook.Switch), Captures: map[*member.Member]capture.Capture{},
	}
	var err error
	if e.dialect, err = ParseDialect(cmp.Or(c.Dialect, "postgres")); err != nil {
		return nil, err
	}
	if e.defaults, err = options.Parse(c.Options); err != nil {
		return nil, err
	}
	if err := registry.CheckLocation(c.Store); err != nil {
		return nil, err
	}
	if c.Collation != "" {
		if err := kernel.CheckCollation(c.Collation); err != nil {
			return nil, fmt.Errorf("collation: %w", err)
		}
	}
	var timeZone *zone.Zone
	if c.TimeZone != "" {
		if timeZone, err = zone.Parse(c.TimeZone); err != nil {
			return nil, err
		}
	}
	members, err := openMembers(c, timeZone, e.Hooks())
	if err != nil {
		return nil, errors.Join(err, closeMembers(members.All))
	}
	if e.trino, err = trino.New(c); err != nil {
		return nil, errors.Join(err, closeMembers(members.All))
	}
	for _, m := range members.All {
		e.capture.Captures[m] = dialects.Capture(m)
		if e.dialect == syntax.MySQL {
			m.KeepZeroDates()
		}
	}

	limit, cacheRoom := memoryLimits(c.Memory)
	e.memory = memory.NewBudget(limit)
	e.statements = newStatementCache(e.memory)
	e.catalog = catalog.New(members)
	e.zones = zones.NewPools(timeZone, e.dialect, &e.catalog.Members)
	e.writes = registry.NewWriteTimes(members.All)
	e.registry = registry.New(registry.Config{
		Location: c.Store, Catalog: e.catalog, Hub: e.hub, Memory: e.memory, CacheRoom: cacheRoom, Bind: e.bindIndex,
	})
	e.sessions = session.Config{
		Transactions: txn.Config{Dialect: e.dialect, Multiwrite: multiwrite, Members: &e.catalog.Members},
		Settings:     settings.Config{Dialect: e.dialect, Zone: timeZone, Effects: settings.NewEffectsCache(e.memory)},
		Catalog:      e.catalog,
		ReadOnly:     c.ReadOnly,
		Wrote:        e.writes.Note,
	}
	return e, nil
}

// memoryLimits returns the engine's limit, and how much of that the snapshot cache may
// take. The option is mediator.memory, or 0 if that is not set.
func memoryLimits(option int64) (limit, cacheRoom int64) {
	if option != 0 {
		return option, option
	}
	limit = memory.Default()
	return limit, min(limit, defaultCache)
}

// ParseDialect reads the option dialect.
func ParseDialect(name string) (syntax.Dialect, error) { return options.ParseDialect(name) }

var memberName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

// openMembers returns the members opened so far, also with an error.
func openMembers(c config.Config, timeZone *zone.Zone, hooks *testhook.Switch) (catalog.Members, error) {
	out := catalog.Members{Explicit: c.Default != "", Listed: map[string]*member.Member{}}
	if len(c.Members) == 0 {
		return out, errors.New("there are no members: list at least one, as in crm=postgres://host/db")
	}
	seen, shared := map[string]bool{}, new(gate.Gate)
	for i, spec := range c.Members {
		name := strings.ToLower(spec.Name)
		switch {
		case !memberName.MatchString(name):
			return out, fmt.Errorf("member %d needs a name made of letters, digits and underscores", i+1)
		case name == catalog.OwnSchema:
			return out, fmt.Errorf("a member cannot be called %s: that name is for the mediator's own tables and options", catalog.OwnSchema)
		case seen[name]:
			return out, fmt.Errorf("member %s is listed twice", spec.Name)
		}
		seen[name] = true
		m, err := dialects.Open(member.Spec{
			Name: spec.Name, DSN: spec.DSN, DB: spec.DB, Dialect: spec.Dialect, MaxConns: spec.MaxConns, Notify: spec.Notify, TrustPolls: spec.TrustPolls,
			Zone: timeZone, MaxLifetime: spec.MaxLifetime, MaxIdleTime: spec.MaxIdleTime, ReadOnly: c.ReadOnly, Gate: shared, Hooks: hooks,
		})
		if err != nil {
			return out, err
		}
		out.All = append(out.All, m)
		if i == 0 && !out.Explicit || strings.EqualFold(c.Default, name) {
			out.Default = m
		}
		if err := listTables(out.Listed, m, spec.Tables); err != nil {
			return out, err
		}
	}
	if out.Default == nil {
		return out, fmt.Errorf("the default member %q is not among the members", c.Default)
	}
	return out, nil
}

// listTables notes the bare names that mean m's tables. An entry with columns declares a
// table instead, which only a mock allows.
func listTables(listed map[string]*member.Member, m *member.Member, tables []string) error {
	for _, table := range tables {
		if strings.Contains(table, "(") {
			if err := m.Declare(table); err != nil {
				return err
			}
			continue
		}
		if other := listed[strings.ToLower(table)]; other != nil && other != m {
			return fmt.Errorf("table %s is listed by both %s and %s", table, other.Name, m.Name)
		}
		listed[strings.ToLower(table)] = m
	}
	return nil
}
