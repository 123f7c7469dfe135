package result

import (
	"cmp"
	"database/sql/driver"
	"encoding/binary"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/value"
)

// Format says how the application's driver gives a result column. The zero Format is
// that of lib/pq, in UTC.
type Format struct {
	// MySQL and Pgx choose another driver than lib/pq.
	MySQL, Pgx bool
	// Zone is the statement's. Location is the zone whose wall clock a MySQL driver
	// takes the column to show.
	Zone, Location *time.Location
}

func (f Format) value(t *value.Type, v *value.Vector, i int) driver.Value {
	plain := value.ToDriver(*t, v, i)
	switch {
	case plain == nil:
		return nil
	case f.MySQL:
		return f.asMySQL(t, v, i, plain)
	case f.Pgx:
		return f.asPgx(t, v, i, plain)
	}
	return f.asPq(t, plain)
}

func (f Format) asPq(t *value.Type, plain driver.Value) driver.Value {
	switch v := plain.(type) {
	case time.Time:
		if t.Kind == value.TimestampTZ {
			return v.In(cmp.Or(f.Zone, time.UTC))
		}
		return f.inLocation(v)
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

func (f Format) asPgx(t *value.Type, v *value.Vector, i int, plain driver.Value) driver.Value {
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
		return f.inLocation(own)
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

func (f Format) asMySQL(t *value.Type, v *value.Vector, i int, plain driver.Value) driver.Value {
	switch own := plain.(type) {
	case float64:
		if t.Size == 4 {
			return float32(own)
		}
	case time.Time:
		if t.Kind == value.TimestampTZ && f.Location != nil && !own.IsZero() {
			own = own.In(cmp.Or(f.Zone, time.UTC))
		}
		plain = f.inLocation(own)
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
	fraction += strings.Repeat("0", max(0, decimals-len(fraction)))
	if fraction == "" {
		return clock
	}
	return clock + "." + fraction
}

// inLocation returns the time at which the clocks of the column's location show t's wall clock.
func (f Format) inLocation(t time.Time) time.Time {
	if f.Location == nil || f.Location == t.Location() || t.IsZero() {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), f.Location)
}
