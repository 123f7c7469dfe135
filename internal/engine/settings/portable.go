package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/engine/readonly"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/zone"
)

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
	isolationNames = map[syntax.Dialect][]string{
		syntax.Postgres: {"default_transaction_isolation"},
		syntax.MySQL:    {"transaction_isolation", "tx_isolation"},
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

// IsPortable reports whether a setting of dialect d means something without a member of
// that dialect.
func IsPortable(d syntax.Dialect, name string) bool {
	if t, ok := timeouts[name]; ok {
		return t.dialect == d
	}
	return name == "transaction_read_only" || name == "transaction_isolation" || name == zoneNames[d] ||
		slices.Contains(readonly.SettingNames[d], name) || slices.Contains(isolationNames[d], name)
}

// CheckValue fails if a portable setting has a value that the mediator cannot read.
func CheckValue(d syntax.Dialect, setting outline.Setting) error {
	if setting.Reset || setting.Computed || !IsPortable(d, setting.Name) {
		return nil
	}
	var ok bool
	switch t, isTimeout := timeouts[setting.Name]; {
	case isTimeout:
		_, ok = t.parse(setting.Value)
	case setting.Name == zoneNames[d]:
		return zone.OfSetting(d, setting.Value).Err()
	case strings.HasSuffix(setting.Name, "read_only"):
		_, ok = outline.ParseBool(setting.Value)
	default:
		_, ok = member.IsolationNamed(isolationOf(setting.Value))
	}
	if !ok {
		return fmt.Errorf("invalid value for setting %s: %q", setting.Name, setting.Value)
	}
	return nil
}

// Zone returns the time zone that an application of dialect d has set, as it wrote it.
// The text is empty if only a member knows it.
func (l Log) Zone(d syntax.Dialect) (text string, set bool) {
	c := l.latest(zoneNames[d])
	if c == nil || c.Computed {
		return "", c != nil
	}
	return c.Value, true
}

// SetsZoneOf reports whether an application of dialect d has set a zone that reaches m.
func (l Log) SetsZoneOf(d syntax.Dialect, m *member.Member) bool {
	return slices.ContainsFunc(l, func(c *Change) bool {
		if c.addressed {
			return c.source == m && (c.Name == zoneNames[m.Syntax] || c.Name == "")
		}
		return c.Name == zoneNames[d]
	})
}

// modes returns the modes that the log gives to all transactions.
func (l Log) modes(d syntax.Dialect) (modes []string) {
	if c := l.latest(isolationNames[d]...); c != nil && !c.Computed {
		modes = append(modes, isolationOf(c.Value))
	}
	if l.ReadOnly(d) {
		modes = append(modes, "read only")
	}
	return modes
}

// ReadOnly reports whether the log makes all transactions read-only.
func (l Log) ReadOnly(d syntax.Dialect) bool {
	c := l.latest(readonly.SettingNames[d]...)
	if c == nil {
		return false
	}
	on, _ := outline.ParseBool(c.Value)
	return on
}

// limits returns those of a statement, and the fault by which its timeout is reported.
func (l Log) limits(d syntax.Dialect, query bool) (limits member.Limits, fault member.Fault) {
	if len(l) == 0 {
		return limits, 0
	}
	for name, t := range timeouts {
		c := l.latest(name)
		if c == nil || t.dialect != d || t.queriesOnly && !query {
			continue
		}
		switch bound, _ := t.parse(c.Value); {
		case t.fault == member.LockTimeout:
			limits.Lock = bound
		case bound > 0 && (limits.Statement == 0 || bound < limits.Statement):
			limits.Statement, fault = bound, t.fault
		}
	}
	limits.ReadOnly = l.ReadOnly(d)
	// Limits go to members of the other dialect, so the zone is spelled for that.
	if text, _ := l.Zone(d); text != "" {
		switch z := zone.OfSetting(d, text); {
		case z.Err() != nil:
		case d == syntax.MySQL:
			limits.Zone = z.Postgres()
		default:
			limits.Zone = z.MySQL()
		}
	}
	return limits, fault
}

// mayLimit reports whether the log has a setting that may bind members of other dialects.
func (l Log) mayLimit(d syntax.Dialect) bool {
	return slices.ContainsFunc(l, func(c *Change) bool { return c.addressed || !c.Reset && IsPortable(d, c.Name) })
}
