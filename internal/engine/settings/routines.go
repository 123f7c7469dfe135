package settings

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/engine/conns"
	"github.com/mediator/mediator/internal/engine/txn"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// This file follows the settings that PostgreSQL's stored functions make. Their
// bodies tell which settings to watch, and the member is then asked for their values.

// routineKey is the functions that a statement calls in a member.
type routineKey struct {
	member *member.Member
	names  string
}

type knownEffects struct {
	postgres.Effects
	version int64
	expires time.Time
}

// EffectsCache keeps what the stored functions of members may set, for all sessions.
type EffectsCache = memory.Cache[routineKey, knownEffects]

// NewEffectsCache returns an empty cache, which is charged to budget.
func NewEffectsCache(budget *memory.Budget) *EffectsCache {
	const maxEntries = 1024
	return memory.NewCache[routineKey, knownEffects](budget, "stored functions", maxEntries, math.MaxInt)
}

// effectsOf returns what the named functions may set. It trusts their bodies for as long
// as the catalog trusts a table's definition.
func (s *Manager) effectsOf(ctx context.Context, m *member.Member, names []string, began time.Time) (postgres.Effects, error) {
	if len(names) == 0 {
		return postgres.Effects{}, nil
	}
	if s.conns.Tx.Usage(m).Altered {
		return postgres.EffectsOf(ctx, m, s.conns.Held(m), names)
	}
	key, version := routineKey{m, strings.Join(names, "\x00")}, s.catalog.Shared().Version()
	if known, _, ok := s.config.Effects.Get(key); ok && known.version == version && began.Before(known.expires) {
		return known.Effects, nil
	}
	effects, err := postgres.EffectsOf(ctx, m, s.Via(m), names)
	if err != nil {
		return effects, err
	}
	trusted := catalog.Recheck
	if effects.BuiltIn {
		trusted = catalog.MaxAge
	}
	bytes := len(key.names) + 256*(1+len(effects.Settings)+len(effects.Calls))
	s.config.Effects.Put(key, knownEffects{effects, version, began.Add(trusted)}, bytes)
	return effects, nil
}

// watch is a call of functions whose settings are yet to be logged.
type watch struct {
	member   *member.Member
	names    string
	settings []outline.Setting
	// before has the values that the server's own settings had.
	before map[string]string
	// addressed is set if the call was for its member alone.
	addressed bool
	// tx is the transaction of the call, and logged is set once the settings are logged for that.
	tx     *txn.Transaction
	logged bool
}

// identity lists the settings that say who the session is. They and the zone are watched
// if a function computes the name of a setting.
var identity = []string{"session_authorization", "role"}

// WatchRoutines readies the session for the functions that o is about to call in m.
// With addressed, the statement is for m alone.
func (s *Manager) WatchRoutines(ctx context.Context, m *member.Member, o *outline.Outline, addressed bool, began time.Time) error {
	if len(o.Routines)+len(o.Prepares)+len(o.Executes) == 0 || !m.HasSessions() || m.Syntax != syntax.Postgres || s.config.Dialect != syntax.Postgres {
		return nil
	}
	run := s.routineOf(m, o)
	effects, err := s.effectsOf(ctx, m, run.Calls, began)
	settings := effects.With(run).Settings
	lasts := slices.ContainsFunc(settings, Lasts)
	if err != nil || !lasts && (s.conns.Tx == nil || len(settings) == 0) {
		return err
	}
	w := &watch{member: m, names: strings.Join(slices.Concat(o.Routines, o.Executes), ", "), addressed: addressed, tx: s.conns.Tx}
	if lasts {
		s.DropIfLost(ctx, m)
		if err := s.conns.Pin(ctx, m, conns.RoutinesNeed(w.names, settings)); err != nil {
			return err
		}
		s.conns.Link(m).Irreplaceable = true
		s.catalog.MakePrivate()
	}
	w.settings = watched(settings)
	if slices.ContainsFunc(w.settings, func(s outline.Setting) bool { return !isCustom(s.Name) }) {
		if s.conns.Tx != nil {
			if _, err := s.conns.Tx.Enlist(ctx, m); err != nil {
				return err
			}
		}
		if w.before, err = postgres.SettingValues(ctx, m, attaching{s, m}, w.settings); err != nil {
			return err
		}
	}
	s.watches = append(s.watches, w)
	return nil
}

// routineOf returns what o runs in m, with the prepared statements that it executes.
func (s *Manager) routineOf(m *member.Member, o *outline.Outline) outline.Routine {
	for name, r := range o.Prepares {
		l := s.conns.Link(m)
		if l.Prepared == nil {
			l.Prepared = map[string]outline.Routine{}
		}
		// The member keeps an earlier statement of the name, unless that was deallocated.
		l.Prepared[name] = l.Prepared[name].With(r)
	}
	run := outline.Routine{Calls: o.Routines}
	if l := s.conns.FindLink(m); l != nil {
		for _, name := range o.Executes {
			run = run.With(l.Prepared[name])
		}
	}
	return run
}

// watched orders settings so that the role comes last: it may lack the right to
// make the others, and a session's user resets it.
func watched(settings []outline.Setting) []outline.Setting {
	settings = slices.Clone(settings)
	if at := slices.IndexFunc(settings, func(s outline.Setting) bool { return s.Name == "" }); at >= 0 {
		for _, name := range append([]string{"timezone"}, identity...) {
			settings = append(settings, outline.Setting{Name: name, Local: settings[at].Local})
		}
	}
	slices.SortStableFunc(settings, func(a, b outline.Setting) int {
		return slices.Index(identity, a.Name) - slices.Index(identity, b.Name)
	})
	return settings
}

// completeWatches logs what functions have set. No server tells whether a value will
// outlast its transaction, so it counts as local and is read again afterwards.
func (s *Manager) completeWatches(ctx context.Context) {
	var waiting []*watch
	for _, w := range s.watches {
		if w.tx != s.conns.Tx {
			w.settings = slices.DeleteFunc(w.settings, func(s outline.Setting) bool { return s.Local })
		}
		if w.tx != s.conns.Tx || !w.logged {
			s.logWatch(ctx, w)
		}
		w.logged = true
		if s.conns.Tx != nil && slices.ContainsFunc(w.settings, Lasts) {
			waiting = append(waiting, w)
		}
	}
	s.watches = waiting
}

func (s *Manager) logWatch(ctx context.Context, w *watch) {
	m, local := w.member, s.conns.Tx != nil
	if len(w.settings) == 0 || s.conns.Held(m) == nil || local && s.conns.Tx.Branch(m) == nil {
		return
	}
	ctx, cancel := txn.CleanupContext(ctx)
	defer cancel()
	var values map[string]string
	err := s.CatchUp(ctx, m, s.log)
	if err == nil {
		values, err = postgres.SettingValues(ctx, m, s.conns.Held(m), w.settings)
	}
	var made []outline.Setting
	for _, setting := range w.settings {
		value, has := values[setting.Name]
		switch {
		case setting.Name == "":
			s.add(&Change{Setting: outline.Setting{Local: local}, source: m, addressed: w.addressed, routines: w.names})
		case has && (w.sets(setting.Name, value) || s.log.latest(setting.Name) != nil):
			made = append(made, outline.Setting{Name: setting.Name, Local: local, Value: value})
		}
	}
	if w.addressed {
		s.RecordAddressed(m, made)
	} else if err == nil {
		err = s.Record(ctx, m, made)
	}
	if err != nil {
		s.add(&Change{
			Setting: outline.Setting{Local: local}, source: m, addressed: w.addressed,
			unrepeatable: fmt.Errorf("what %s has set is not known: %s", w.names, err.Error()),
		})
	}
}

// sets reports whether the call has given this value. The member's own default does not
// count, since the other members need not share it.
func (w *watch) sets(name, value string) bool {
	if isCustom(name) {
		return value != "" || !w.logged && w.tx != nil
	}
	return value != w.before[name]
}

// CheckTables refuses tables whose rows may depend on a setting that a function
// has made in another member, under a name that we do not know.
func (s *Manager) CheckTables(ctx context.Context, o *outline.Outline, tables []catalog.Place, began time.Time) error {
	for i, c := range s.log {
		if c.routines == "" || c.addressed {
			continue
		}
		for _, p := range tables {
			repeats := func(later *Change) bool { return later.routines == c.routines && later.source == p.Member }
			if p.Member.Syntax != syntax.Postgres || !p.Member.HasSessions() || o.IsDDL() || slices.ContainsFunc(s.log[i:], repeats) {
				continue
			}
			t, err := s.catalog.Current().Describe(ctx, s.Via, p, began.Add(-catalog.Recheck))
			if err != nil {
				return err
			}
			if t.Restricted || t.View {
				return p.Member.Wrap(fmt.Errorf("the rows of %s may depend on a setting that %s has made in member %s alone, since it computes the name: "+
					"use SET or set_config instead, or call it next in this member too, with driver.WithMember", t.Name, c.routines, c.source.Name))
			}
		}
	}
	return nil
}
