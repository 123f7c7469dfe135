package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func (dialect) SupportedLimits(l member.Limits) member.Limits { return l }

func (dialect) Limit(ctx context.Context, _ *member.Member, q member.Querier, has *member.AppliedLimits, want member.Limits) error {
	var calls []string
	var args []any
	set := func(name string, changed, reset bool, value any) {
		if !changed {
			return
		}
		args = append(args, fmt.Sprint(value))
		if reset {
			args[len(args)-1] = nil
		}
		calls = append(calls, fmt.Sprintf("pg_catalog.set_config('%s', $%d, false)", name, len(args)))
	}
	set("default_transaction_read_only", has.ReadOnly != want.ReadOnly, !want.ReadOnly, "on")
	set("statement_timeout", has.Statement != want.Statement, want.Statement == 0, want.Statement.Milliseconds())
	set("lock_timeout", has.Lock != want.Lock, want.Lock == 0, want.Lock.Milliseconds())
	set("TimeZone", has.Zone != want.Zone, want.Zone == "", want.Zone)
	_, err := q.ExecContext(ctx, "SELECT "+strings.Join(calls, ", "), args...)
	return err
}

func (dialect) RepeatSetting(ctx context.Context, q member.Querier, s outline.Setting) error {
	if s.SQL != "" {
		return member.ExecAll(ctx, q, s.SQL)
	}
	value := sql.NullString{String: s.Value, Valid: !s.Reset}
	_, err := q.ExecContext(ctx, "SELECT pg_catalog.set_config($1, $2, "+strconv.FormatBool(s.Local)+")", s.Name, value)
	return err
}

func (dialect) ReadSetting(ctx context.Context, q member.Querier, s outline.Setting) (outline.Setting, error) {
	values, err := member.Collect(ctx, q, func(v *sql.NullString) []any { return []any{v} }, "SELECT pg_catalog.current_setting($1, true)", s.Name)
	for _, v := range values {
		s.Value, s.Reset = v.String, !v.Valid
	}
	return s, err
}
