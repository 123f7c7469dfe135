package postgres

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// UsesPgx reports whether the member's driver is pgx, which encodes an argument
// by the type of its parameter.
func UsesPgx(m *member.Member) bool {
	if m.Syntax != syntax.Postgres || m.Wired() {
		return false
	}
	t := reflect.TypeOf(m.DB.Driver())
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return strings.Contains(t.PkgPath(), "jackc/pgx")
}

// Indirect follows pointers as far as a Valuer. A nil one gives nil.
func Indirect(arg any) any {
	for {
		v := reflect.ValueOf(arg)
		if _, valuer := arg.(driver.Valuer); valuer || v.Kind() != reflect.Pointer {
			return arg
		}
		if v.IsNil() {
			return nil
		}
		arg = v.Elem().Interface()
	}
}

// IsCompound reports whether arg is a map, an address, or a slice other
// than of bytes, which database/sql refuses.
func IsCompound(arg any) bool {
	switch arg = Indirect(arg); arg.(type) {
	case driver.Valuer:
		return false
	case netip.Addr, netip.Prefix:
		return true
	}
	v := reflect.ValueOf(arg)
	return v.Kind() == reflect.Map || v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8
}

// CompoundText spells a compound argument. It gives a string or nil.
func CompoundText(arg any) (driver.Value, error) {
	arg = Indirect(arg)
	switch v := reflect.ValueOf(arg); {
	case v.IsZero():
		return nil, nil
	case v.Kind() == reflect.Map:
		text, err := json.Marshal(arg)
		return string(text), err
	case v.Kind() == reflect.Slice:
		return pq.Array(arg).Value()
	}
	return fmt.Sprint(arg), nil
}

// Arguments implements member.ArgumentSpeller. It lets other drivers take the maps and addresses
// that pgx takes.
func (d dialect) Arguments(ctx context.Context, m *member.Member, q member.Querier, text string, args []any) ([]any, error) {
	if !slices.ContainsFunc(args, IsCompound) || UsesPgx(m) {
		return args, nil
	}
	if wrapped, err := d.wrapsPgx(ctx, m, q); wrapped || err != nil {
		return args, m.Wrap(err)
	}
	spelled := slices.Clone(args)
	var documents []int
	for i, arg := range args {
		if !IsCompound(arg) {
			continue
		}
		var err error
		if spelled[i], err = CompoundText(arg); err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if spelled[i] != nil && reflect.ValueOf(Indirect(arg)).Kind() == reflect.Map {
			documents = append(documents, i)
		}
	}
	if documents == nil || m.Behavior.NoQuestions {
		return spelled, nil
	}
	textual, err := textParameters(ctx, m, q, text)
	for _, i := range documents {
		if i < len(textual) && textual[i] {
			return nil, m.Wrap(fmt.Errorf("argument %d: unsupported type %T, a map, for a parameter of text: it can only be JSON", i+1, args[i]))
		}
	}
	return spelled, m.Wrap(err)
}

// wrapsPgx detects pgx behind a wrapper, such as one that traces. It tries an argument that
// database/sql refuses for any other driver, before anything is sent.
func (d dialect) wrapsPgx(ctx context.Context, m *member.Member, q member.Querier) (bool, error) {
	if m.Wired() || m.Behavior.NoQuestions {
		return false, nil
	}
	if known := d.wrapped.Load(); known != nil {
		return *known, nil
	}
	if db, ok := q.(*sql.DB); ok && db == m.DB {
		q = m.Pooled()
	}
	_, err := q.ExecContext(ctx, "SELECT $1::pg_catalog.inet", netip.IPv6Loopback())
	if err != nil && !strings.HasPrefix(err.Error(), "sql: converting argument") {
		return false, err
	}
	d.wrapped.Store(new(err == nil))
	return err == nil, nil
}

// textParameters reports which of a statement's parameters are of text, and so would take a map's
// JSON unchecked. It sends everything in one call, so that it works through any pooler.
func textParameters(ctx context.Context, m *member.Member, q member.Querier, text string) ([]bool, error) {
	if o, err := outline.Scan(text, syntax.Postgres); err != nil || o.Parts() != nil || o.Explain || o.Kind != outline.KindQuery && o.Kind != outline.KindWrite {
		return nil, nil //nolint:nilerr // PREPARE takes no other statement, and the member reports what is wrong.
	}
	if db, ok := q.(*sql.DB); ok && db == m.DB {
		q = m.Pooled()
	}
	return member.Collect(ctx, q, func(textual *bool) []any { return []any{textual} }, "PREPARE _mediator_types AS "+text+`
		; SELECT t.typcategory = 'S' FROM pg_catalog.pg_prepared_statements s, unnest(s.parameter_types) WITH ORDINALITY p(type, n), pg_catalog.pg_type t
		WHERE s.name = '_mediator_types' AND t.oid = p.type ORDER BY p.n; DEALLOCATE _mediator_types`)
}
