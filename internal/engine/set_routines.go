package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/catalog"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// This file follows the settings that PostgreSQL's stored functions make. Their
// bodies tell which settings to watch, and the member what has become of them.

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

type effectsCache = memory.Cache[routineKey, knownEffects]

func newEffectsCache(budget *memory.Budget) *effectsCache {
	return memory.NewCache[routineKey, knownEffects](budget, "stored functions", maxCachedStatements, math.MaxInt)
}

// effectsOf trusts a function's body for as long as a table's definition.
func (x *execution) effectsOf(ctx context.Context, m *member.Member, names []string) (postgres.Effects, error) {
	if len(names) == 0 {
		return postgres.Effects{}, nil
	}
	if b := x.session.tx.branchOf(m); b != nil && b.altered {
		return postgres.EffectsOf(ctx, m, b.tx, names)
	}
	key, version := routineKey{m, strings.Join(names, "\x00")}, x.session.engine.catalog.Version()
	if known, _, ok := x.session.engine.effects.Get(key); ok && known.version == version && x.began.Before(known.expires) {
		return known.Effects, nil
	}
	effects, err := postgres.EffectsOf(ctx, m, x.session.via(m), names)
	if err != nil {
		return effects, err
	}
	trusted := catalog.Recheck
	if effects.BuiltIn {
		trusted = catalog.MaxAge
	}
	x.session.engine.effects.Put(key, knownEffects{effects, version, x.began.Add(trusted)}, len(key.names)+256*(1+len(effects.Settings)+len(effects.Calls)))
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
	// tx is the transaction of the call, and logged is set once that has its settings.
	tx     *transaction
	logged bool
}

// identity is watched, with the zone, where a function computes a setting's name.
var identity = []string{"session_authorization", "role"}

// watchRoutines readies the session for the functions that o is about to call.
func (x *execution) watchRoutines(ctx context.Context, m *member.Member, o *outline.Outline) error {
	if len(o.Routines)+len(o.Prepares)+len(o.Executes) == 0 || !m.HasSessions() || m.Syntax != syntax.Postgres || x.session.engine.dialect != syntax.Postgres {
		return nil
	}
	run := x.session.routineOf(m, o)
	effects, err := x.effectsOf(ctx, m, run.Calls)
	settings := effects.With(run).Settings
	lasts := slices.ContainsFunc(settings, lasting)
	if err != nil || !lasts && (x.session.tx == nil || len(settings) == 0) {
		return err
	}
	w := &watch{member: m, names: strings.Join(slices.Concat(o.Routines, o.Executes), ", "), addressed: x.statement == nil, tx: x.session.tx}
	if lasts {
		x.session.replaceIfLost(ctx, m)
		if err := x.session.pin(ctx, m, routinesNeed(w.names, settings)); err != nil {
			return err
		}
		x.session.link(m).unique = true
		if x.session.private == nil {
			x.session.private = x.session.engine.catalog.Fork()
		}
	}
	w.settings = watched(settings)
	if slices.ContainsFunc(w.settings, func(s outline.Setting) bool { return !isCustom(s.Name) }) {
		if x.session.tx != nil {
			if _, err := x.session.enlist(ctx, m); err != nil {
				return err
			}
		}
		if w.before, err = postgres.SettingValues(ctx, m, attached{x.session, m}, w.settings); err != nil {
			return err
		}
	}
	x.session.watches = append(x.session.watches, w)
	return nil
}

// routineOf is what o runs in m, with the prepared statements that it executes.
func (s *Session) routineOf(m *member.Member, o *outline.Outline) outline.Routine {
	for name, r := range o.Prepares {
		l := s.link(m)
		if l.prepared == nil {
			l.prepared = map[string]outline.Routine{}
		}
		// The member keeps the earlier one, unless that was deallocated.
		l.prepared[name] = l.prepared[name].With(r)
	}
	run := outline.Routine{Calls: o.Routines}
	if l := s.links[m]; l != nil {
		for _, name := range o.Executes {
			run = run.With(l.prepared[name])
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

// settleWatches logs what functions have set. No server tells whether a value will
// outlast its transaction, so it counts as local and is read again afterwards.
func (s *Session) settleWatches(ctx context.Context) {
	var waiting []*watch
	for _, w := range s.watches {
		if w.tx != s.tx {
			w.settings = slices.DeleteFunc(w.settings, func(s outline.Setting) bool { return s.Local })
		}
		if w.tx != s.tx || !w.logged {
			s.logWatch(ctx, w)
		}
		if w.logged = true; s.tx != nil && slices.ContainsFunc(w.settings, lasting) {
			waiting = append(waiting, w)
		}
	}
	s.watches = waiting
}

func (s *Session) logWatch(ctx context.Context, w *watch) {
	m, local := w.member, s.tx != nil
	if len(w.settings) == 0 || s.held(m) == nil || local && s.tx.branchOf(m) == nil {
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	var values map[string]string
	err := s.catchUp(ctx, m, s.log)
	if err == nil {
		values, err = postgres.SettingValues(ctx, m, s.held(m), w.settings)
	}
	var made []outline.Setting
	for _, setting := range w.settings {
		value, has := values[setting.Name]
		switch {
		case setting.Name == "":
			s.add(&logged{Setting: outline.Setting{Local: local}, source: m, addressed: w.addressed, routines: w.names})
		case has && (w.sets(setting.Name, value) || s.log.latest(setting.Name) != nil):
			made = append(made, outline.Setting{Name: setting.Name, Local: local, Value: value})
		}
	}
	if w.addressed {
		for _, setting := range made {
			s.add(&logged{Setting: setting, source: m, addressed: true})
		}
	} else if err == nil {
		err = s.note(ctx, m, made)
	}
	if err != nil {
		s.add(&logged{
			Setting: outline.Setting{Local: local}, source: m, addressed: w.addressed,
			unrepeatable: fmt.Errorf("what %s has set is not known: %s", w.names, err.Error()),
		})
	}
}

// sets tells a value that the call has given from the member's own default, which
// the other members need not share.
func (w *watch) sets(name, value string) bool {
	if isCustom(name) {
		return value != "" || !w.logged && w.tx != nil
	}
	return value != w.before[name]
}

// admitGuarded refuses tables whose rows may depend on a setting that a function
// has made in another member, under a name that we do not know.
func (x *execution) admitGuarded(ctx context.Context, r *route) error {
	for i, c := range x.session.log {
		if c.routines == "" || c.addressed {
			continue
		}
		for _, p := range r.places {
			repeats := func(later *logged) bool { return later.routines == c.routines && later.source == p.Member }
			if p.Member.Syntax != syntax.Postgres || !p.Member.HasSessions() || isDDL(x.statement.outline) || slices.ContainsFunc(x.session.log[i:], repeats) {
				continue
			}
			t, err := x.session.catalog().Describe(ctx, x.session.via, p, x.began.Add(-catalog.Recheck))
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
