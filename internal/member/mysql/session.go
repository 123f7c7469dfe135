package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func (*dialect) SupportedLimits(l member.Limits) member.Limits { return l }

// Limit saves the connection's own values in variables, since DEFAULT would restore the server's.
// MySQL and MariaDB each skip the other's comments.
func (*dialect) Limit(ctx context.Context, m *member.Member, q member.Querier, has *member.AppliedLimits, want member.Limits) error {
	set := func(kept, name string, was, is bool, value string) error {
		kept = "@_mediator_" + kept
		if !is {
			value = kept
		}
		if !was {
			if _, err := q.ExecContext(ctx, "SET "+kept+" = "+name); err != nil {
				return err
			}
		}
		_, err := q.ExecContext(ctx, "SET "+name+" = "+value)
		return err
	}
	const (
		readOnly  = "/*!50720 @@SESSION.transaction_read_only */ /*M! @@SESSION.tx_read_only */"
		statement = "/*!50708 @@SESSION.max_execution_time */ /*M! @@SESSION.max_statement_time */"
	)
	if has.ReadOnly != want.ReadOnly {
		if err := set("read_only", readOnly, has.ReadOnly, want.ReadOnly, "1"); err != nil {
			return err
		}
		has.ReadOnly = want.ReadOnly
	}
	if d := want.Statement; has.Statement != d {
		value := fmt.Sprintf("/*!50708 %d */ /*M! %.3f */", d.Milliseconds(), d.Seconds())
		if err := set("statement", statement, has.Statement != 0, d != 0, value); err != nil {
			return err
		}
		has.Statement = d
	}
	if d := want.Lock; has.Lock != d {
		seconds := fmt.Sprint(int64((d + time.Second - 1) / time.Second))
		for _, name := range []string{"innodb_lock_wait_timeout", "lock_wait_timeout"} {
			if err := set(name, "@@SESSION."+name, has.Lock != 0, d != 0, seconds); err != nil {
				return err
			}
		}
		has.Lock = d
	}
	if has.Zone == want.Zone {
		return nil
	}
	err := set("zone", "@@SESSION.time_zone", has.Zone != "", want.Zone != "", zoneLiteral(want.Zone))
	if err != nil && !m.Unreachable(err) && ctx.Err() == nil {
		// A server without zone tables knows no names. Our statements do not depend on its zone.
		return set("zone", "@@SESSION.time_zone", true, false, "")
	}
	return err
}

func zoneLiteral(zone string) string { return fmt.Sprintf("_latin1 X'%x'", zone) }

// SetZoneSQL returns the statement that gives a MySQL connection a zone.
func SetZoneSQL(zone string) string { return "SET time_zone = " + zoneLiteral(zone) }

func (*dialect) RepeatSetting(ctx context.Context, q member.Querier, s outline.Setting) error {
	return member.ExecAll(ctx, q, s.SQL)
}

var (
	numberText = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$`)
	nameText   = regexp.MustCompile(`^\w+$`)
)

// ReadSetting writes a MySQL variable's value as a literal of the same type.
func (*dialect) ReadSetting(ctx context.Context, q member.Querier, s outline.Setting) (outline.Setting, error) {
	v := outline.MySQLVariable(s.Name)
	rows, err := q.QueryContext(ctx, fmt.Sprintf("SELECT %s, HEX(CONCAT(%[1]s)), CHARSET(%[1]s), COLLATION(%[1]s) LIMIT 1", v))
	if err != nil {
		return s, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return s, err
	}
	var shown, digits sql.NullString
	var charset, collation string
	if rows.Next() {
		err = rows.Scan(&shown, &digits, &charset, &collation)
	}
	if err != nil || rows.Err() != nil {
		return s, cmp.Or(err, rows.Err())
	}
	bytes, err := hex.DecodeString(digits.String)
	if err != nil {
		return s, err
	}
	s.Value, s.Reset = string(bytes), false
	literal, kind := s.Value, types[0].DatabaseTypeName()
	switch number := numberText.MatchString(s.Value); {
	case !shown.Valid:
		literal = "NULL"
	case kind == "DOUBLE" && number && !strings.Contains(literal, "e"):
		literal += "e0"
	case number && (kind == "DOUBLE" || kind == "DECIMAL" || strings.HasSuffix(kind, "INT")):
	case !nameText.MatchString(charset) || !nameText.MatchString(collation):
		return s, fmt.Errorf("%s has the unknown collation %q", v, collation)
	case strings.HasPrefix(charset, "utf8") && !utf8.Valid(bytes):
		literal = "_binary X'" + digits.String + "'" // An argument's bytes are taken for text unchecked, and a literal's are not.
	default:
		literal = fmt.Sprintf("_%s X'%s' COLLATE `%s`", charset, digits.String, collation)
	}
	s.SQL = "SET " + v + " = " + literal
	return s, nil
}
