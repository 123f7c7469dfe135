package engine

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// A statement that changes settings runs in one member, which vets it, and its
// changes go into the session's log. Any other connection catches up with the
// log just before the session uses it: see attach.

// set runs a statement that does nothing but change settings, in the first
// member that speaks its dialect and can be reached.
func (x *execution) set(ctx context.Context) (out outcome, handled bool, err error) {
	x.clock.stop()
	settings := x.statement.outline.Settings(x.argumentText)
	if x.session.tx != nil && x.statement.outline.Parts() == nil && slices.ContainsFunc(settings, defers) && x.session.catalog().Default.HasSessions() {
		return out, true, x.setConstraints(ctx, settings)
	}
	for _, m := range x.vetters() {
		r, used := &route{members: []*member.Member{m}}, x.session.held(m) != nil
		if err = x.aim(r, nil); err != nil {
			return out, true, err
		}
		out, err = x.passAndNote(ctx, r)
		if used || ctx.Err() != nil || !m.Lost(err) || x.session.held(m) != nil {
			return out, true, err
		}
	}
	// Without a member, what we cannot vet must wait for one that is only down.
	vetted := func(s outline.Setting) bool {
		return !s.Computed && (err != nil || s.Reset || x.session.honours(s.Name))
	}
	if x.wantRows && x.statement.outline.Kind == outline.KindQuery || slices.ContainsFunc(settings, func(s outline.Setting) bool { return !vetted(s) }) {
		return out, err != nil, err
	}
	for _, s := range settings {
		if err := x.session.vet(s); err != nil {
			return out, true, err
		}
	}
	return outcome{}, true, x.session.note(ctx, nil, settings)
}

// vetters lists the members that may run a setting, the default one first. A mock
// expects only what is meant for it.
func (x *execution) vetters() (members []*member.Member) {
	c := x.session.catalog()
	for _, m := range c.All {
		switch {
		case m.Syntax != x.statement.outline.Dialect:
		case m == c.Default:
			members = slices.Insert(members, 0, m)
		case m.HasSessions():
			members = append(members, m)
		}
	}
	return members
}

func (x *execution) argumentText(i int) (string, bool) {
	switch v, _ := driver.DefaultParameterConverter.ConvertValue(x.args[i]); v := v.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	}
	return "", false
}

// passAndNote sends the statement to its member, and logs what it sets there.
func (x *execution) passAndNote(ctx context.Context, r *route) (outcome, error) {
	if r.member.Syntax != x.statement.outline.Dialect {
		return x.passthrough(ctx, r)
	}
	x.clock.stop() // The member has the timeout itself.
	if !x.statement.outline.Sets {
		return x.passthrough(ctx, r)
	}
	settings, script := x.statement.outline.Settings(x.argumentText), x.statement.outline.Parts() != nil
	out, err := x.passthrough(ctx, r)
	// PostgreSQL undoes a failed script, unless that has transactions of its own.
	partly := script && (x.statement.outline.Dialect == syntax.MySQL || x.statement.outline.Control.Any)
	if err != nil && (!partly || x.session.pinned[r.member] == nil) {
		return out, err
	}
	if script && (err != nil || x.wantRows || x.statement.outline.Control.Any) {
		for i := range settings {
			settings[i].Conditional = err != nil
			settings[i].Computed = settings[i].Computed || err != nil || readable(x.statement.outline.Dialect, settings[i])
		}
	}
	if failure := x.session.note(ctx, r.member, settings); failure != nil {
		if out.rows != nil {
			out.rows.Close()
		}
		return outcome{}, errors.Join(err, failure)
	}
	return out, err
}

// readable reports whether a member can be asked for the setting's value.
func readable(d syntax.Dialect, s outline.Setting) bool {
	switch s.Name {
	case "", "names", "transaction_read_only", "transaction_isolation", outline.AllSettings, outline.AllState, outline.Constraints:
		return false
	}
	return s.Name != "role" || d == syntax.Postgres
}

// note logs the settings that a statement has made in source, which may be nil.
func (s *Session) note(ctx context.Context, source *member.Member, settings []outline.Setting) error {
	// told is whether source has all that the log has.
	told := source != nil
	for _, setting := range settings {
		if mode, ok := s.modeOf(setting); ok {
			if err := s.setTransaction(ctx, []string{mode}, source); err != nil {
				return err
			}
			continue
		}
		idle := s.tx == nil && len(s.log) == 0 && s.stateHolders() == nil
		if setting.Name == outline.AllState || setting.Name == outline.AllSettings && idle && len(settings) == 1 {
			s.spent = true
			continue
		}
		c := &logged{Setting: setting, source: source}
		if s.mayBeLocal(setting) {
			c.Local, s.link(source).unique = true, true
			s.watches = append(s.watches, &watch{member: source, names: "set_config", settings: []outline.Setting{setting}, tx: s.tx, logged: true})
		}
		if source != nil && !c.Reset && s.vet(setting) != nil {
			c.Computed = true // The member spells it as we can read it.
		}
		if c.Name == "time_zone" && c.Reset && s.engine.dialect == syntax.MySQL {
			told = s.resetZone(c) && told
		}
		s.add(c)
		if c.Name == "" && s.engine.dialect == syntax.Postgres {
			s.add(&logged{Setting: outline.Setting{Name: "timezone", Local: c.Local, Computed: true}, source: source})
		}
	}
	if told && s.held(source) != nil {
		s.link(source).progress.upTo = s.changes
	}
	return nil
}

// mayBeLocal reports whether reading a lasting change back would give a SET LOCAL's
// value if the member has skipped the change. It is then read again after the transaction.
func (s *Session) mayBeLocal(setting outline.Setting) bool {
	return setting.Computed && !setting.Local && setting.Name != "" && s.tx != nil &&
		slices.ContainsFunc(s.log, func(c *logged) bool { return c.Local && c.Name == setting.Name })
}

// modeOf reads a setting that is a mode of PostgreSQL's current transaction.
func (s *Session) modeOf(setting outline.Setting) (mode string, ok bool) {
	if s.engine.dialect != syntax.Postgres || setting.Computed || setting.Reset {
		return "", false
	}
	switch on, _ := outline.Truth(setting.Value); {
	case setting.Name == "transaction_isolation":
		return setting.Value, true
	case setting.Name != "transaction_read_only":
		return "", false
	case on:
		return "read only", true
	}
	return "read write", true
}

func (s *Session) add(c *logged) {
	if c.Local && s.tx == nil {
		return // Its transaction has ended with the statement.
	}
	s.changes++
	c.number, s.log = s.changes, s.log.with(c)
	if c.shapes() {
		if s.private == nil {
			s.private = s.engine.catalog.Fork()
		}
		s.private.Forget(nil)
	}
}

// goBack makes an earlier log the present one.
func (s *Session) goBack(to setLog) {
	if len(s.log) == 0 && len(to) == 0 {
		return
	}
	// Only PostgreSQL undoes a setting.
	to = slices.Concat(to, s.log.without(func(c *logged) bool {
		return !c.addressed || c.source.Syntax == syntax.Postgres || slices.Contains(to, c)
	}))
	ends := func(c *logged) bool { return c.shapes() && !slices.Contains(to, c) }
	if s.private != nil && slices.ContainsFunc(s.log, ends) {
		s.private.Forget(nil)
	}
	s.log = to
}

// restate undoes the lasting changes of a transaction that has failed to commit,
// which the members that committed first have kept.
func (s *Session) restate(before setLog) {
	made := s.log.without(func(c *logged) bool { return c.Local || c.addressed || slices.Contains(before, c) })
	s.goBack(before)
	if len(made) == 0 {
		return
	}
	for _, c := range made {
		if c.Name != "" && c.Name != outline.AllSettings {
			s.add(&logged{Setting: outline.Setting{Name: c.Name, Reset: true, SQL: "RESET " + syntax.Quote(syntax.Postgres, c.Name)}})
		}
	}
	for _, c := range before {
		again := *c
		s.add(&again)
	}
}

// settle finishes what the last statement has left to do with settings, which had
// to wait for its rows to be closed.
func (s *Session) settle(ctx context.Context) {
	if s.spent && s.tx == nil {
		s.dropState()
	}
	if s.tx != nil && s.tx.failure != nil {
		return
	}
	s.settleWatches(ctx)
	for _, c := range s.log {
		if c.unread() && !c.variable() {
			s.readBack(ctx, c)
		}
	}
}

// readVariables reads MySQL's user variables back. That waits until another
// connection may need them, since it changes FOUND_ROWS() and ROW_COUNT().
func (s *Session) readVariables(ctx context.Context) {
	for _, c := range s.log {
		if c.unread() {
			s.readBack(ctx, c)
		}
	}
}

// readBack asks a change's member for the value that it has computed. All logs
// that hold the change learn it.
func (s *Session) readBack(ctx context.Context, c *logged) {
	m, q := c.source, s.held(c.source)
	if c.Name == "" || q == nil || !m.HasSessions() {
		c.unrepeatable = fmt.Errorf("the connection has a setting that only member %s knows: give set_config its name, "+
			"value and scope as constants or arguments", m.Name)
		return
	}
	ctx, cancel := afterwards(ctx)
	defer cancel()
	known, err := m.ReadSetting(ctx, q, c.Setting)
	switch {
	case err == nil:
		c.Setting = known
		if mode, ok := s.modeOf(known); ok {
			c.addressed, c.unrepeatable = true, s.setTransaction(ctx, []string{mode}, m)
		}
	case c.Conditional && c.Name != "role" && c.Name != "names" && !unanswered(m, err):
		c.addressed, c.Computed = true, false // The member has no such variable, and so has not set it.
	default:
		c.unrepeatable = fmt.Errorf("the value of setting %s is not known: %s", c.Name, err.Error())
	}
}

// admitCopies refuses snapshots, which hold every row that the mediator's own
// connections see, to a session that may see others.
func (s *Session) admitCopies() error {
	if at := slices.IndexFunc(s.log, (*logged).restricts); at >= 0 {
		remedy := "reset it"
		if s.log[at].variable() {
			remedy = "set it to NULL"
		}
		return fmt.Errorf("snapshots would bypass the setting %q of this connection: read live, or %s", s.log[at].Name, remedy)
	}
	return nil
}
