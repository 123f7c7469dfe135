package arguments

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// argument is one argument, as the application's driver would send it.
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
	b.env.Args = append(b.env.Args, a.value)
	b.types = append(b.types, a.hint)
}

// Convert puts the given arguments into env, and returns their types. The elements of
// those that may be arrays follow as further arguments, which arrays locates by the
// index of their array.
func (c *Converter) Convert(given []any, env *expr.Env) (types []value.Type, arrays map[int]plan.Span, _ error) {
	env.Args = make([]value.Value, 0, len(given))
	b := bindings{env: env, types: make([]value.Type, 0, len(given))}
	var elements []argument
	for i, one := range given {
		a, err := c.argument(one)
		var items []argument
		if err == nil && c.Dialect == syntax.Postgres {
			items, err = c.elements(a)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
		b.add(a)
		if items != nil {
			if arrays == nil {
				arrays = map[int]plan.Span{}
			}
			arrays[i] = plan.Span{First: len(given) + len(elements), Count: len(items), Shaped: value.HasShape(a.value.Str)}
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
	return b.types, arrays, nil
}

// elements returns those of an argument whose text reads as an array, and nil for any other.
func (c *Converter) elements(a argument) ([]argument, error) {
	if a.value.Kind != value.Text && a.value.Kind != value.Bytes || !strings.HasPrefix(a.value.Str, "{") && !strings.HasPrefix(a.value.Str, "[") {
		return nil, nil
	}
	array, err := value.ParseArray(a.value.Str)
	texts := array.Elements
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
		own, err := c.argument(a.elements[i])
		if err != nil {
			return nil, err
		}
		if own.encode != nil {
			items[i].encode = own.encode
		}
	}
	return items, nil
}

// inputText encodes text as the server reads a literal, which includes the escapes of bytea.
func inputText(text value.Value) encoder {
	return func(to value.Type) (value.Value, error) {
		if to.Kind == value.Bytes {
			return value.Parse(to, text.Str)
		}
		return text, nil
	}
}

func (c *Converter) argument(given any) (argument, error) {
	if c.Dialect != syntax.Postgres {
		return c.plainArgument(given)
	}
	// The commonest types need no encoder.
	switch v := given.(type) {
	case nil, bool:
		return c.plainArgument(given)
	case int, int32, int64:
		if !c.UsesPgx("") {
			return c.plainArgument(given)
		}
	case string:
		if !strings.Contains(v, `\`) {
			return c.plainArgument(given)
		}
	}
	switch pgx, others := c.postgresDrivers(); {
	case pgx && others:
		return c.eitherArgument(given)
	case pgx:
		return c.pgxArgument(given)
	case !others:
		// With no driver to follow, a duration is an interval.
		if _, ok := postgres.Indirect(given).(time.Duration); ok {
			return c.pgxArgument(given)
		}
	}
	return c.pqArgument(given)
}

// plainArgument takes the types that database/sql takes, and any uint64.
func (c *Converter) plainArgument(given any) (a argument, err error) {
	converted, err := driverValue(given)
	if err != nil {
		return a, err
	}
	switch v := converted.(type) {
	case time.Time:
		return c.timeArgument(v)
	case []byte:
		if c.Dialect == syntax.MySQL && v != nil && utf8.Valid(v) {
			a.value, a.hint = value.OfBytes(string(v)), value.BytesType
			a.encode = textIfUntyped(a.value)
			return a, nil
		}
	case float64:
		if math.IsNaN(v) && c.Dialect == syntax.MySQL {
			return a, errors.New("NaN is not supported: MySQL has no such number")
		}
	}
	a.value, a.hint, err = value.FromDriver(converted)
	return a, err
}

// textIfUntyped makes bytes a string where they stand in a member's own SQL, as MySQL's driver does.
func textIfUntyped(bytes value.Value) encoder {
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
