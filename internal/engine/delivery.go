package engine

import (
	"cmp"
	"database/sql/driver"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// manner says how the application's driver gives a result column. The zero
// manner is that of lib/pq, in UTC.
type manner struct {
	mysql, pgx bool
	// zone is the statement's, and location the one whose wall clock a MySQL
	// driver takes the column to show.
	zone, location *time.Location
}

// deliver makes a plan's batches the rows that the application's driver would give.
func (q *query) deliver(columns []plan.Column, it exec.Iterator) (Rows, error) {
	r := &plannedRows{columns: columns, usual: manner{mysql: q.execution.statement.outline.Dialect == syntax.MySQL}}
	if !r.usual.mysql {
		r.usual.pgx = q.execution.session.engine.usesPgx("")
	}
	for i := range columns {
		t, own := &columns[i].Type, r.usual
		if t.Kind.IsCalendar() {
			own.location = q.execution.clockAt(t.Home).Location
		}
		if t.Kind == value.TimestampTZ {
			if err := q.zoneOf(&own, t); err != nil {
				it.Close()
				return nil, err
			}
		}
		if !own.mysql && t.Home != "" {
			own.pgx = q.execution.session.engine.usesPgx(t.Home)
		}
		if own != r.usual && r.manners == nil {
			r.manners = slices.Repeat([]manner{r.usual}, len(columns))
		}
		if r.manners != nil {
			r.manners[i] = own
		}
	}
	return r.start(it)
}

// zoneOf completes the manner of a column of instants. MySQL's driver gets the
// wall clock of the session's zone; any other keeps the instant.
func (q *query) zoneOf(m *manner, t *value.Type) error {
	own := t.Home == "" && slices.ContainsFunc(q.execution.statement.outline.Tables, func(ref outline.TableRef) bool { return isOwnTable(ref.Name) })
	if own || m.mysql && m.location == nil {
		m.location = nil
		return nil
	}
	if !m.mysql {
		// The instant is right in any zone, so no member is asked for one.
		m.zone = q.zone.location()
		return nil
	}
	z, err := q.env.TimeZone()
	if err == nil {
		m.zone = z.Location()
	}
	return err
}

// usesPgx reports whether pgx reaches the named PostgreSQL member, or else the first.
func (e *Engine) usesPgx(name string) bool {
	var first *member.Member
	for _, m := range e.catalog.All {
		if m.Syntax == syntax.Postgres && (first == nil || m.Name == name) {
			first = m
		}
	}
	return first != nil && postgres.UsesPgx(first)
}

func (m manner) deliver(t *value.Type, v *value.Vector, i int) driver.Value {
	plain := value.ToDriver(*t, v, i)
	switch {
	case plain == nil:
		return nil
	case m.mysql:
		return m.asMySQL(t, v, i, plain)
	case m.pgx:
		return m.asPgx(t, v, i, plain)
	}
	return m.asPq(t, plain)
}

func (m manner) asPq(t *value.Type, plain driver.Value) driver.Value {
	switch v := plain.(type) {
	case time.Time:
		if t.Kind == value.TimestampTZ {
			return v.In(cmp.Or(m.zone, time.UTC))
		}
		return m.located(v)
	case string:
		if !pqGivesString(t) {
			return []byte(v)
		}
	case []byte:
		if t.Kind == value.Opaque && t.Name == "timetz" {
			return timeWithZone(v)
		}
		if t.Kind == value.Opaque && pqGivesString(t) {
			return string(v)
		}
	}
	return plain
}

func pqGivesString(t *value.Type) bool {
	switch t.Name {
	case "", "text", "TEXT", "varchar", "VARCHAR", "bpchar", "BPCHAR", "char":
		return true
	}
	return false
}

// timeWithZone reads a timetz as lib/pq does, on the first day of the year 0.
func timeWithZone(text []byte) driver.Value {
	t, err := pq.ParseTimestamp(nil, "0001-01-01 "+string(text)+" BC")
	if err != nil {
		return text
	}
	return t
}

func (m manner) asPgx(t *value.Type, v *value.Vector, i int, plain driver.Value) driver.Value {
	switch own := plain.(type) {
	case float64:
		return v.Floats[i]
	case time.Time:
		switch t.Kind {
		case value.Time:
			return v.Get(i).String()
		case value.TimestampTZ:
			return own.Local()
		}
		return m.located(own)
	case []byte:
		if t.Name == "oid" || t.Name == "xid" || t.Name == "cid" {
			if n, err := strconv.ParseInt(string(own), 10, 64); err == nil {
				return n
			}
		}
		if t.Kind != value.Bytes && t.Kind != value.JSON && t.Name != "xml" && (t.Kind != value.Opaque || utf8.Valid(own)) {
			return string(own)
		}
	}
	return plain
}

func (m manner) asMySQL(t *value.Type, v *value.Vector, i int, plain driver.Value) driver.Value {
	switch own := plain.(type) {
	case float64:
		if t.Size == 4 {
			return float32(own)
		}
	case time.Time:
		if t.Kind == value.TimestampTZ && m.location != nil && !own.IsZero() {
			own = own.In(cmp.Or(m.zone, time.UTC))
		}
		plain = m.located(own)
	}
	switch {
	case t.Kind == value.Time:
		return []byte(mysqlClock(v.Get(i), int(t.Scale)))
	case t.Name == "decimal" && t.Quirks.Has(value.OwnText):
		digits, width := v.Get(i).String(), int(t.Precision+min(t.Scale, 1))
		return []byte(strings.Repeat("0", max(0, width-len(digits))) + digits) // ZEROFILL
	case t.Name == "bit" && t.Length > 0:
		n := uint64(v.Get(i).Int)
		if big := v.Get(i).Big; big != nil {
			n = big.Coeff.Uint64()
		}
		return binary.BigEndian.AppendUint64(nil, n)[8-(t.Length+7)/8:]
	}
	return plain
}

// mysqlClock writes a TIME with at least the decimals that its type declares.
func mysqlClock(v value.Value, decimals int) string {
	clock, fraction, _ := strings.Cut(v.String(), ".")
	if fraction += strings.Repeat("0", max(0, decimals-len(fraction))); fraction == "" {
		return clock
	}
	return clock + "." + fraction
}

// located is the time at which the clocks of the column's location show t's wall clock.
func (m manner) located(t time.Time) time.Time {
	if m.location == nil || m.location == t.Location() || t.IsZero() {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), m.location)
}
