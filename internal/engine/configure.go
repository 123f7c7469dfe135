package engine

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
	"github.com/mediator/mediator/internal/member/gate"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/telemetry"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/trino"
	"github.com/mediator/mediator/internal/zone"
)

const (
	defaultPoll      = 100 * time.Millisecond
	defaultRetention = time.Hour
)

// New checks a configuration and connects to nothing.
func New(c config.Config) (*Engine, error) {
	e := &Engine{
		storePath: c.Store, multiwrite: strings.EqualFold(c.Multiwrite, "besteffort"), born: time.Now(), wrote: map[*member.Member]*atomic.Int64{},
		settings: capture.Settings{Poll: cmp.Or(c.Poll, defaultPoll), Retention: cmp.Or(c.Retention, defaultRetention), ReadOnly: c.ReadOnly, Hooks: new(testhook.Switch)},
	}
	e.hub, e.tracing, e.metering, e.syncing = telemetry.NewHub(c.Logger), c.TracerProvider, c.MeterProvider, make(chan struct{}, 1)
	if c.Poll < 0 || c.Retention < 0 || c.Memory < 0 {
		return nil, errors.New("poll, retention and memory cannot be negative")
	}
	e.setMemory(c.Memory)
	if !e.multiwrite && c.Multiwrite != "" && !strings.EqualFold(c.Multiwrite, "refuse") {
		return nil, fmt.Errorf("unknown multiwrite %q: it is refuse or besteffort", c.Multiwrite)
	}
	var err error
	if e.dialect, err = ParseDialect(cmp.Or(c.Dialect, "postgres")); err != nil {
		return nil, err
	}
	if e.defaults, err = parseOptions(c.Options); err != nil {
		return nil, err
	}
	if err := checkStore(c.Store); err != nil {
		return nil, err
	}
	if e.collation = c.Collation; c.Collation != "" {
		if err := kernel.CheckCollation(c.Collation); err != nil {
			return nil, fmt.Errorf("collation: %w", err)
		}
	}
	var configured *zone.Zone
	if c.TimeZone != "" {
		if configured, err = zone.Parse(c.TimeZone); err != nil {
			return nil, err
		}
	}
	members, err := openMembers(c, configured, e.Hooks())
	if err != nil {
		return nil, errors.Join(err, closeMembers(members.All))
	}
	if e.trino, err = trino.New(c); err != nil {
		return nil, errors.Join(err, closeMembers(members.All))
	}
	e.catalog, e.zones = catalog.New(members), newZones(configured, e.dialect, members)
	e.settings.Captures = map[*member.Member]capture.Capture{}
	for _, m := range members.All {
		e.wrote[m], e.settings.Captures[m] = new(atomic.Int64), dialects.Capture(m)
		if e.dialect == syntax.MySQL {
			m.KeepZeroDates()
		}
	}
	return e, nil
}

// ParseDialect reads the option dialect.
func ParseDialect(name string) (syntax.Dialect, error) {
	switch strings.ToLower(name) {
	case "postgres", "postgresql":
		return syntax.Postgres, nil
	case "mysql", "mariadb":
		return syntax.MySQL, nil
	}
	return 0, fmt.Errorf("unknown dialect %q: an application writes postgres or mysql", name)
}

var memberName = regexp.MustCompile(`^[\pL_][\pL\pN_-]*$`)

// openMembers returns the members opened so far, also with an error.
func openMembers(c config.Config, sessions *zone.Zone, hooks *testhook.Switch) (catalog.Members, error) {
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
		case name == ownSchema:
			return out, fmt.Errorf("a member cannot be called %s: that name is for the mediator's own tables and options", ownSchema)
		case seen[name]:
			return out, fmt.Errorf("member %s is listed twice", spec.Name)
		}
		seen[name] = true
		m, err := dialects.Open(member.Spec{
			Name: spec.Name, DSN: spec.DSN, DB: spec.DB, Dialect: spec.Dialect, MaxConns: spec.MaxConns, Notify: spec.Notify, TrustPolls: spec.TrustPolls,
			Zone: sessions, MaxLifetime: spec.MaxLifetime, MaxIdleTime: spec.MaxIdleTime, ReadOnly: c.ReadOnly, Gate: shared, Hooks: hooks,
		})
		if err != nil {
			return out, err
		}
		if out.All = append(out.All, m); i == 0 && !out.Explicit || strings.EqualFold(c.Default, name) {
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

// listTables gives m its bare names, and a mock the tables that have columns.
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
