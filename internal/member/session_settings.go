package member

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// RepeatSetting makes a change that another connection of m's dialect has seen.
func (m *Member) RepeatSetting(ctx context.Context, q Querier, s outline.Setting) (err error) {
	if s.SQL != "" {
		_, err = q.ExecContext(ctx, s.SQL)
	} else {
		value := sql.NullString{String: s.Value, Valid: !s.Reset}
		_, err = q.ExecContext(ctx, "SELECT pg_catalog.set_config($1, $2, "+strconv.FormatBool(s.Local)+")", s.Name, value)
	}
	return m.Wrap(err)
}

// ReadSetting completes a computed setting with the value that it has on q.
func (m *Member) ReadSetting(ctx context.Context, q Querier, s outline.Setting) (outline.Setting, error) {
	s.Computed, s.SQL = false, ""
	if m.Syntax == syntax.MySQL {
		s, err := readVariable(ctx, q, s)
		return s, m.Wrap(err)
	}
	values, err := Collect(ctx, q, func(v *sql.NullString) []any { return []any{v} }, "SELECT pg_catalog.current_setting($1, true)", s.Name)
	for _, v := range values {
		s.Value, s.Reset = v.String, !v.Valid
	}
	return s, m.Wrap(err)
}

var (
	numberText = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$`)
	nameText   = regexp.MustCompile(`^\w+$`)
)

// readVariable writes a MySQL variable's value as a literal of the same type.
func readVariable(ctx context.Context, q Querier, s outline.Setting) (outline.Setting, error) {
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
