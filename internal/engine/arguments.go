package engine

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// argument is one of a planned statement, as the application's driver would send it.
type argument struct {
	value value.Value
	// hint is its type where no context gives it one.
	hint value.Type
	// encode, if set, gives what is sent for a parameter of some type.
	encode encoder
	// elements are those of a slice.
	elements []any
}

type encoder func(to value.Type) (value.Value, error)

// bindings collects a statement's arguments.
type bindings struct {
	env      *expr.Env
	types    []value.Type
	encoders map[int]encoder
}

func (b *bindings) add(a argument) {
	if a.encode != nil {
		if b.encoders == nil {
			b.encoders = map[int]encoder{}
		}
		b.encoders[len(b.types)] = a.encode
	}
	b.env.Args, b.types = append(b.env.Args, a.value), append(b.types, a.hint)
}

// environment converts the arguments, and adds the elements of arrays as more.
func (x *execution) environment() (*expr.Env, []value.Type, error) {
	env := &expr.Env{Args: make([]value.Value, 0, len(x.args)), Now: x.began, Memory: x.account()}
	b := bindings{env: env, types: make([]value.Type, 0, len(x.args))}
	var elements []argument
	x.arrays = nil
	for i, given := range x.args {
		a, err := x.argument(given)
		var items []argument
		if err == nil && x.statement.outline.Dialect == syntax.Postgres {
			items, err = x.elements(a)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		b.add(a)
		if items != nil {
			if x.arrays == nil {
				x.arrays = map[int]plan.Span{}
			}
			x.arrays[i] = plan.Span{First: len(x.args) + len(elements), Count: len(items)}
			elements = append(elements, items...)
		}
	}
	for _, a := range elements {
		b.add(a)
	}
	if encoders := b.encoders; encoders != nil {
		env.Encode = func(i int, to value.Type) (value.Value, error) {
			if encode := encoders[i]; encode != nil {
				return encode(to)
			}
			return env.Args[i], nil
		}
	}
	return env, b.types, nil
}

// elements is nil unless a reads as an array, as which it may then be meant.
func (x *execution) elements(a argument) ([]argument, error) {
	if a.value.Kind != value.Text && a.value.Kind != value.Bytes || !strings.HasPrefix(a.value.Str, "{") && !strings.HasPrefix(a.value.Str, "[") {
		return nil, nil
	}
	texts, err := value.ParseArray(a.value.Str)
	if err != nil {
		return nil, nil //nolint:nilerr // It is text of another kind.
	}
	items := make([]argument, len(texts))
	for i, text := range texts {
		items[i] = argument{value: text, hint: value.TextType}
		if strings.Contains(text.Str, `\`) {
			items[i].encode = inputText(text)
		}
		if len(a.elements) != len(texts) {
			continue
		}
		switch a.elements[i].(type) {
		case string, int, int32, int64:
			continue
		}
		own, err := x.argument(a.elements[i])
		if err != nil {
			return nil, err
		}
		if own.encode != nil {
			items[i].encode = own.encode
		}
	}
	return items, nil
}

// inputText encodes text that the server reads as it would a literal, escapes of bytea too.
func inputText(text value.Value) encoder {
	return func(to value.Type) (value.Value, error) {
		if to.Kind == value.Bytes {
			return value.Parse(to, text.Str)
		}
		return text, nil
	}
}

func (x *execution) argument(given any) (argument, error) {
	if x.statement.outline.Dialect != syntax.Postgres {
		return x.plainArgument(given)
	}
	// The commonest need no encoder.
	switch v := given.(type) {
	case nil, bool:
		return x.plainArgument(given)
	case int, int32, int64:
		if !x.session.engine.usesPgx("") {
			return x.plainArgument(given)
		}
	case string:
		if !strings.Contains(v, `\`) {
			return x.plainArgument(given)
		}
	}
	switch pgx, others := x.postgresDrivers(); {
	case pgx && others:
		return x.eitherArgument(given)
	case pgx:
		return x.pgxArgument(given)
	case !others:
		// With no driver to follow, a duration is what it says.
		if _, ok := postgres.Indirect(given).(time.Duration); ok {
			return x.pgxArgument(given)
		}
	}
	return x.pqArgument(given)
}

// postgresDrivers tells which drivers reach the PostgreSQL members that the
// statement uses, or all of them if it uses none.
func (x *execution) postgresDrivers() (pgx, others bool) {
	for _, m := range x.membersOf(syntax.Postgres) {
		if postgres.UsesPgx(m) {
			pgx = true
		} else {
			others = true
		}
	}
	return pgx, others
}

// membersOf lists the members of a dialect that the statement is known to use,
// or else all of that dialect.
func (x *execution) membersOf(d syntax.Dialect) (members []*member.Member) {
	if r := x.statement.route.Load(); r != nil {
		for _, p := range r.places {
			if p.Member.Syntax == d && !slices.Contains(members, p.Member) {
				members = append(members, p.Member)
			}
		}
	}
	if members != nil {
		return members
	}
	for _, m := range x.session.engine.catalog.All {
		if m.Syntax == d {
			members = append(members, m)
		}
	}
	return members
}

// plainArgument takes what database/sql does, and any uint64.
func (x *execution) plainArgument(given any) (a argument, err error) {
	converted, err := driverValue(given)
	if err != nil {
		return a, err
	}
	switch v := converted.(type) {
	case time.Time:
		return x.timeArgument(v)
	case []byte:
		if x.statement.outline.Dialect == syntax.MySQL && v != nil && utf8.Valid(v) {
			a.value, a.hint = value.OfBytes(string(v)), value.BytesType
			a.encode = textIfOpen(a.value)
			return a, nil
		}
	case float64:
		if math.IsNaN(v) && x.statement.outline.Dialect == syntax.MySQL {
			return a, errors.New("NaN is not supported: MySQL has no such number")
		}
	}
	a.value, a.hint, err = value.FromDriver(converted)
	return a, err
}

// textIfOpen gives a member's own SQL bytes as MySQL's driver sends them, as a string.
func textIfOpen(bytes value.Value) encoder {
	return func(to value.Type) (value.Value, error) {
		if to.Untyped {
			return value.OfText(bytes.Str), nil
		}
		return bytes, nil
	}
}

func driverValue(given any) (driver.Value, error) {
	given = postgres.Indirect(given)
	v := reflect.ValueOf(given)
	valuer, ok := given.(driver.Valuer)
	switch {
	case !ok && v.CanUint():
		return v.Uint(), nil
	case !ok || v.Kind() == reflect.Pointer && v.IsNil():
		return driver.DefaultParameterConverter.ConvertValue(given)
	}
	return valuer.Value()
}

// pqArgument follows lib/pq, and also takes pgx's maps and addresses.
func (x *execution) pqArgument(given any) (argument, error) {
	if !postgres.IsCompound(given) {
		a, err := x.plainArgument(given)
		if array, ok := given.(pq.GenericArray); ok {
			a.elements = flatten(array.A)
		}
		return a, err
	}
	text, err := postgres.CompoundText(given)
	if text == nil || err != nil {
		return argument{}, err
	}
	a, err := x.plainArgument(text)
	if given = postgres.Indirect(given); reflect.TypeOf(given).Kind() != reflect.Struct {
		a.elements, a.encode = flatten(given), x.composite(given, a.value)
	}
	return a, err
}

// composite encodes the text of a slice or a map only where an array or JSON
// may stand. As a string it would make "code NOT IN ($1)" true of every row.
func (x *execution) composite(given any, text value.Value) encoder {
	isMap := reflect.TypeOf(given).Kind() == reflect.Map
	return func(to value.Type) (value.Value, error) {
		switch {
		case to.Untyped || to.Kind == value.Opaque || isMap && to.Kind == value.JSON:
			return text, nil
		case isMap:
			return value.Value{}, fmt.Errorf("unsupported type %T, a map, where a value of type %s is needed", given, to)
		}
		return value.Value{}, fmt.Errorf("unsupported type %T, a slice, where one value of type %s is needed: compare with ANY or ALL of it", given, to)
	}
}

// isList reports whether v is a slice or an array that stands for its elements.
func isList(v reflect.Value) bool {
	if v.Kind() != reflect.Slice && v.Kind() != reflect.Array {
		return false
	}
	_, valuer := v.Interface().(driver.Valuer)
	return !valuer && v.Type().Elem().Kind() != reflect.Uint8
}

// flatten lists the elements of all dimensions of a list.
func flatten(list any) (elements []any) {
	v := reflect.ValueOf(postgres.Indirect(list))
	if !isList(v) {
		return nil
	}
	for i := range v.Len() {
		if item := v.Index(i); isList(item) {
			elements = append(elements, flatten(item.Interface())...)
		} else {
			elements = append(elements, item.Interface())
		}
	}
	return elements
}
