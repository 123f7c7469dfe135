package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/zone"
)

// This file reads the settings that bind members of other dialects, and the
// mediator itself.

// timeout describes a setting that bounds a time.
type timeout struct {
	dialect syntax.Dialect
	unit    time.Duration
	// fault is what ends a statement, or LockTimeout.
	fault member.Fault
	// queriesOnly is set if it spares other statements.
	queriesOnly bool
}

var timeouts = map[string]timeout{
	"statement_timeout":        {dialect: syntax.Postgres, unit: time.Millisecond, fault: member.Timeout},
	"lock_timeout":             {dialect: syntax.Postgres, unit: time.Millisecond, fault: member.LockTimeout},
	"max_execution_time":       {dialect: syntax.MySQL, unit: time.Millisecond, fault: member.Timeout, queriesOnly: true},
	"max_statement_time":       {dialect: syntax.MySQL, unit: time.Second, fault: member.MariaDBTimeout},
	"innodb_lock_wait_timeout": {dialect: syntax.MySQL, unit: time.Second, fault: member.LockTimeout},
}

// The names that each dialect has for a setting.
var (
	readOnlyNames = map[syntax.Dialect][]string{
		syntax.Postgres: {"default_transaction_read_only"}, syntax.MySQL: {"transaction_read_only", "tx_read_only"},
	}
	isolationNames = map[syntax.Dialect][]string{
		syntax.Postgres: {"default_transaction_isolation"}, syntax.MySQL: {"transaction_isolation", "tx_isolation"},
	}
	zoneNames = map[syntax.Dialect]string{syntax.Postgres: "timezone", syntax.MySQL: "time_zone"}
)

var timeUnits = map[string]time.Duration{
	"us": time.Microsecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
}

// longestTimeout is the most that PostgreSQL takes.
const longestTimeout = (1<<31 - 1) * time.Millisecond

// parse reads a value of the setting. Zero is no bound.
func (t timeout) parse(text string) (_ time.Duration, ok bool) {
	text = strings.TrimSpace(text)
	number, unit := strings.TrimRight(text, "usminhd"), t.unit
	if number != text {
		unit = timeUnits[text[len(number):]]
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	octal := t.dialect == syntax.Postgres && len(number) > 1 && number[0] == '0' && !strings.Contains(number, ".") && n != 0
	if err != nil || unit == 0 || !(n >= 0) || octal {
		return 0, false
	}
	d := time.Duration(min(n*float64(unit), float64(longestTimeout))).Round(time.Millisecond)
	if t.dialect == syntax.MySQL && t.fault == member.LockTimeout {
		d = max(d, time.Millisecond) // Its 0 does not wait at all.
	}
	return d, true
}

func isolationOf(value string) string { return strings.ToLower(strings.ReplaceAll(value, "-", " ")) }

// honours reports whether a setting means something without a member of its dialect.
func (s *Session) honours(name string) bool {
	d := s.engine.dialect
	if t, ok := timeouts[name]; ok {
		return t.dialect == d
	}
	return name == "transaction_read_only" || name == "transaction_isolation" || name == zoneNames[d] ||
		slices.Contains(readOnlyNames[d], name) || slices.Contains(isolationNames[d], name)
}

// vet fails unless we can read the value of a setting that we honour.
func (s *Session) vet(setting outline.Setting) error {
	if setting.Reset || setting.Computed || !s.honours(setting.Name) {
		return nil
	}
	var ok bool
	switch t, isTimeout := timeouts[setting.Name]; {
	case isTimeout:
		_, ok = t.parse(setting.Value)
	case setting.Name == zoneNames[s.engine.dialect]:
		return zone.OfSetting(s.engine.dialect, setting.Value).Err()
	case strings.HasSuffix(setting.Name, "read_only"):
		_, ok = outline.Truth(setting.Value)
	default:
		_, ok = member.IsolationNamed(isolationOf(setting.Value))
	}
	if !ok {
		return fmt.Errorf("invalid value for setting %s: %q", setting.Name, setting.Value)
	}
	return nil
}

// chosenZone returns the zone that the application has set, as it wrote it. The
// text is empty if only a member knows it.
func (s *Session) chosenZone() (text string, ok bool) {
	c := s.log.latest(zoneNames[s.engine.dialect])
	if c == nil || c.Computed {
		return "", c != nil
	}
	return c.Value, true
}

// resetZone adapts MySQL's time_zone = DEFAULT, which gives the server's zone. It
// reports whether the member that ran it has the zone that it should.
func (s *Session) resetZone(c *logged) bool {
	if z := s.engine.zones.configured; z != nil {
		c.SQL = mysql.SetZoneSQL(z.MySQL())
		return false
	}
	if c.source != nil {
		c.Reset, c.Computed = false, true
	}
	return true
}

// lastingModes returns the modes that log gives all transactions.
func (s *Session) lastingModes(log setLog) (modes []string) {
	if c := log.latest(isolationNames[s.engine.dialect]...); c != nil && !c.Computed {
		modes = append(modes, isolationOf(c.Value))
	}
	if s.lastingReadOnly(log) {
		modes = append(modes, "read only")
	}
	return modes
}

func (s *Session) lastingReadOnly(log setLog) bool {
	c := log.latest(readOnlyNames[s.engine.dialect]...)
	if c == nil {
		return false
	}
	on, _ := outline.Truth(c.Value)
	return on
}

// readOnly reports whether the next statement may not write.
func (s *Session) readOnly() bool {
	if s.tx != nil {
		return s.tx.options.ReadOnly
	}
	for _, mode := range slices.Backward(s.nextModes) {
		if mode == "read only" || mode == "read write" {
			return mode == "read only"
		}
	}
	return len(s.log) > 0 && s.lastingReadOnly(s.log)
}

// findLimits sets those of the next statement, and returns the fault of its timeout.
func (s *Session) findLimits(query bool) (fault member.Fault) {
	s.limits = member.Limits{}
	if len(s.log) == 0 {
		return 0
	}
	for name, t := range timeouts {
		c := s.log.latest(name)
		if c == nil || t.dialect != s.engine.dialect || t.queriesOnly && !query {
			continue
		}
		switch d, _ := t.parse(c.Value); {
		case t.fault == member.LockTimeout:
			s.limits.Lock = d
		case d > 0 && (s.limits.Statement == 0 || d < s.limits.Statement):
			s.limits.Statement, fault = d, t.fault
		}
	}
	s.limits.ReadOnly = s.lastingReadOnly(s.log)
	if text, _ := s.chosenZone(); text != "" {
		switch z := zone.OfSetting(s.engine.dialect, text); {
		case z.Err() != nil:
		case s.engine.dialect == syntax.MySQL:
			s.limits.Zone = z.Postgres()
		default:
			s.limits.Zone = z.MySQL()
		}
	}
	return fault
}
