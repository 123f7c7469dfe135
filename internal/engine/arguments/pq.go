package arguments

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/value"
)

// pqArgument follows lib/pq, and also takes pgx's maps and addresses.
func (c *Converter) pqArgument(given any) (argument, error) {
	if !postgres.IsCompound(given) {
		a, err := c.plainArgument(given)
		if array, ok := given.(pq.GenericArray); ok {
			a.elements = flatten(array.A)
		}
		return a, err
	}
	text, err := postgres.CompoundText(given)
	if text == nil || err != nil {
		return argument{}, err
	}
	a, err := c.plainArgument(text)
	if given = postgres.Indirect(given); reflect.TypeOf(given).Kind() != reflect.Struct {
		a.elements, a.encode = flatten(given), c.compoundEncoder(given, a.value)
	}
	return a, err
}

// compoundEncoder encodes the text of a slice or a map only where an array or JSON
// may stand. As a string it would make "code NOT IN ($1)" true of every row.
func (c *Converter) compoundEncoder(given any, text value.Value) encoder {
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
