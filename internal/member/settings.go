package member

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Setting is a setting of the server that can change an answer. Our own connections get a safe
// value as they open. Where an unsafe value remains, the statements that it would change are
// refused.
type Setting struct {
	Name string
	// Ask is an expression for its value.
	Ask  string
	Safe func(value string) bool
	// Remedy is a statement that makes it safe.
	Remedy  string
	Pinning Pinning
	// Changes reports whether, under an unsafe value, a planned statement would mean one thing to
	// the mediator and another to the member. It is nil if no read is safe.
	Changes func(Use) bool
	// AnyDialect is set when Changes also holds for statements in other dialects.
	AnyDialect bool
	// Optional is set when an application may SET an unsafe value, and so accept its effects.
	Optional bool
}

// Pinning says when our own connections run a Setting's Remedy.
type Pinning uint8

// The kinds of Pinning.
const (
	// Unpinned settings decide how statements are read. Another value could turn
	// a write that passes through into a different one.
	Unpinned Pinning = iota
	// UnlessChosen settings are pinned, unless the member's DSN names them.
	UnlessChosen
	// Always marks the settings that are pinned whatever the DSN says.
	Always
)

// SettingLister is a Server whose connections have Settings.
type SettingLister interface{ Settings() Settings }

// Settings lists the settings of one kind of database.
type Settings struct {
	List []Setting
	// Format wraps an Ask, so that its value is selected in a form that no setting changes.
	Format string
}

// Query selects one row, with each setting's value.
func (s Settings) Query() string {
	columns := make([]string, len(s.List))
	for i, setting := range s.List {
		columns[i] = fmt.Sprintf(s.Format, setting.Ask)
	}
	return "SELECT " + strings.Join(columns, ", ") + " LIMIT 1"
}

// OneOf returns a Setting.Safe that accepts these values, in any case.
func OneOf(values ...string) func(string) bool {
	return func(value string) bool {
		return slices.ContainsFunc(values, func(v string) bool { return strings.EqualFold(v, value) })
	}
}

// Departure is a setting with a value that is not safe.
type Departure struct {
	*Setting
	Value string
	// shared is set behind a pooler, where the Remedy would not last.
	shared bool
}

// Departures lists the unsafe settings of one connection.
type Departures []Departure

func (s Settings) departures(values []string) (found Departures) {
	for i := range s.List {
		if !s.List[i].Safe(values[i]) {
			found = append(found, Departure{Setting: &s.List[i], Value: values[i]})
		}
	}
	return found
}

// DriverConn is a driver's connection that has just been opened.
type DriverConn interface {
	driver.QueryerContext
	driver.ExecerContext
}

// Pin makes a connection's settings safe, and leaves alone those that already are. chosen reports
// whether the DSN names a setting.
func (s Settings) Pin(ctx context.Context, conn DriverConn, chosen func(name string) bool) error {
	values, err := FirstRow(ctx, conn, s.Query())
	if err != nil {
		return err
	}
	for _, d := range s.departures(values) {
		if d.Pinning == Unpinned || d.Pinning == UnlessChosen && chosen(d.Name) {
			continue
		}
		if _, err := conn.ExecContext(ctx, d.Remedy, nil); err != nil {
			return fmt.Errorf("%s: %w", d.Remedy, err)
		}
	}
	return nil
}

// FirstRow reads a row of texts, in which NULL is empty, or returns io.EOF.
func FirstRow(ctx context.Context, conn driver.QueryerContext, query string) ([]string, error) {
	rows, err := conn.QueryContext(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	row := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(row); err != nil {
		return nil, err
	}
	texts := make([]string, len(row))
	for i, v := range row {
		if v != nil {
			texts[i] = fmt.Sprintf("%s", v)
		}
	}
	return texts, nil
}

// Fatal returns an error for the first departure under which no read is safe, or nil.
func (ds Departures) Fatal() error {
	for _, d := range ds {
		if d.Changes == nil {
			return d.refusal("the mediator's reads and writes could be wrong")
		}
	}
	return nil
}

// Refusal returns an error for the first departure that would change the statement, or under which
// no read is safe. It returns nil if there is none.
func (ds Departures) Refusal(u Use) error {
	for _, d := range ds {
		if d.Changes != nil && (u.Native || d.AnyDialect) && d.Changes(u) {
			return d.refusal("this statement would mean something else to the member than to the mediator")
		}
	}
	return ds.Fatal()
}

func (d Departure) refusal(why string) error {
	remedy := d.Remedy
	if d.shared {
		remedy = "ALTER ROLE ... " + remedy + ", since a pooler shares them"
	}
	return fmt.Errorf("its connection has %s = '%s', under which %s; its connections need %s", d.Name, d.Value, why, remedy)
}

// Findings describes each departure for a review of the member.
func (ds Departures) Findings() (all []Finding) {
	for _, d := range ds {
		f := Finding{Text: d.refusal("no planned statement can read it").Error()}
		if d.Changes != nil {
			f = Finding{Text: d.refusal("the planned statements that this would change are refused").Error(), Advice: true}
		}
		all = append(all, f)
	}
	return all
}

const (
	// settingsAge is how long what a pool said of its settings is trusted.
	settingsAge = time.Minute
	// safeAge is how long a pool that we do not pin is trusted to be safe to read.
	safeAge = time.Second
)

// poolSettings is what is known of a pool's connections.
type poolSettings struct {
	seen atomic.Pointer[seenSettings]
	// safeAt is when a connection was last found to have no fatal departure.
	safeAt atomic.Pointer[time.Time]
}

type seenSettings struct {
	departures Departures
	at         time.Time
}

// AskSettings asks a connection for its departures.
func (m *Member) AskSettings(ctx context.Context, q Querier) (Departures, error) {
	d, ok := m.Server.(SettingLister)
	if !ok {
		return nil, nil
	}
	settings := d.Settings()
	rows, err := TextRows(ctx, q, settings.Query())
	if err != nil {
		return nil, m.Wrap(err)
	}
	if len(rows) == 0 {
		return nil, m.Wrap(fmt.Errorf("its connection gives no row for %.40s", settings.Query()))
	}
	found := settings.departures(rows[0])
	for i := range found {
		found[i].shared = m.pooler.Shares()
	}
	return found, nil
}

// PoolSettings is like AskSettings, for a connection that nobody has changed since its pool made
// it. It reuses a recent answer.
func (m *Member) PoolSettings(ctx context.Context, q Querier) (Departures, error) {
	seen := m.settings.seen.Load()
	if seen != nil && time.Since(seen.at) < settingsAge && seen.departures.Fatal() == nil {
		return seen.departures, nil
	}
	now := time.Now()
	departures, err := m.AskSettings(ctx, q)
	if err == nil {
		m.settings.seen.Store(&seenSettings{departures, now})
	}
	return departures, err
}

// LastSettings returns the last answer of PoolSettings, for plans that may not reach the member.
func (m *Member) LastSettings() (_ Departures, known bool) {
	if seen := m.settings.seen.Load(); seen != nil {
		return seen.departures, true
	}
	return nil, false
}

// Pinned reports whether the pool's connections get safe settings as they open.
func (m *Member) Pinned() bool {
	// Until one has opened, there may be a pooler in the way.
	return m.pool.Pinned && (m.pool.Pooler == nil || m.pooler.Known() && !m.pooler.Shares())
}

// CheckSettings fails if no read on q is safe. It never asks a pinned pool, and asks any other at
// most once a second.
func (m *Member) CheckSettings(ctx context.Context, q Querier) error {
	if m.Pinned() {
		return nil
	}
	if at := m.settings.safeAt.Load(); at != nil && time.Since(*at) < safeAge {
		return nil
	}
	now := time.Now()
	departures, err := m.AskSettings(ctx, q)
	if err != nil {
		return err
	}
	if err := departures.Fatal(); err != nil {
		return m.Wrap(err)
	}
	// A session may have mended its own connection, which says nothing of the others.
	if last, known := m.LastSettings(); IsPool(q) || known && last.Fatal() == nil {
		m.settings.safeAt.Store(&now)
	}
	return nil
}
