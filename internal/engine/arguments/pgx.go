package arguments

import (
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"reflect"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/mediator/mediator/internal/member/postgres"
	"github.com/mediator/mediator/internal/value"
)

// pgxArgument follows pgx, which encodes a value by the type of its parameter.
// Where pgx has no encoding and lib/pq has a plain one, that one is used.
func (c *Converter) pgxArgument(given any) (argument, error) {
	if _, ok := postgres.Indirect(given).(driver.Valuer); ok {
		converted, err := driverValue(given)
		if err != nil {
			return argument{}, err
		}
		a, err := c.pgxArgument(converted)
		if array, ok := given.(pq.GenericArray); ok {
			a.elements = flatten(array.A)
		}
		return a, err
	}
	a, err := c.pgxDefault(given)
	if err != nil || a.value.IsNull() {
		return a, err
	}
	usual := a.encode
	a.encode = func(to value.Type) (value.Value, error) {
		v, ok, err := pgxEncoding(given, to)
		switch {
		case ok || err != nil:
			return v, err
		case usual != nil:
			return usual(to)
		}
		return a.value, nil
	}
	return a, nil
}

// pgxDefault converts an argument for a parameter whose type makes no difference.
func (c *Converter) pgxDefault(given any) (argument, error) {
	plain := postgres.Indirect(given)
	switch v := plain.(type) {
	case time.Time:
		return c.timeArgument(v.Truncate(time.Microsecond))
	case time.Duration:
		span := value.Value{Kind: value.Interval, Span: value.Span{Micros: v.Microseconds()}}
		return argument{value: span, hint: value.Type{Kind: value.Interval}}, nil
	case net.IP:
		if address, ok := netip.AddrFromSlice(v); ok {
			return c.plainArgument(address.String())
		}
	case net.IPNet:
		return c.plainArgument(v.String())
	case net.HardwareAddr:
		if v != nil {
			return c.plainArgument(v.String())
		}
	}
	v := reflect.ValueOf(plain)
	switch {
	case v.Kind() == reflect.Slice && v.IsNil():
		return argument{}, nil
	case isList(v):
		text := value.OfText(c.pgxArray(v))
		return argument{value: text, hint: value.TextType, encode: c.compoundEncoder(plain, text), elements: flatten(plain)}, nil
	case v.Kind() == reflect.Array && v.Len() == uuidBytes:
		return c.plainArgument(uuidText(v))
	case v.Kind() == reflect.Struct && !postgres.IsCompound(plain):
		if s, ok := given.(fmt.Stringer); ok {
			return c.plainArgument(s.String())
		}
		return argument{value: value.OfText(""), hint: value.TextType, encode: func(to value.Type) (value.Value, error) {
			return value.Value{}, fmt.Errorf("unsupported type %T, a struct, where a value of type %s is needed", given, to)
		}}, nil
	}
	a, err := c.pqArgument(given)
	if a.encode == nil && a.value.Kind == value.Text {
		a.encode = inputText(a.value)
	}
	return a, err
}

// pgxEncoding gives the encodings that only some types of parameter get.
func pgxEncoding(given any, to value.Type) (_ value.Value, ok bool, err error) {
	plain := postgres.Indirect(given)
	v := reflect.ValueOf(plain)
	isBytes := v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8
	_, marshals := given.(json.Marshaler)
	_, isDuration := plain.(time.Duration)
	isNumber := v.CanInt() || v.CanUint() || v.CanFloat()
	named, hasName := plain.(fmt.Stringer)
	switch {
	case to.Kind == value.JSON && (marshals || v.Kind() != reflect.String && !isBytes):
		if raw, ok := plain.(json.RawMessage); ok {
			return value.OfText(string(raw)), true, nil
		}
		text, err := json.Marshal(given)
		return value.OfText(string(text)), true, err
	case isDuration && (to.Kind == value.Int || to.Kind == value.Float || to.Kind == value.Decimal):
		return value.OfInt(v.Int()), true, nil
	case to.Kind == value.Interval && !isDuration && !hasName && isNumber,
		v.Kind() == reflect.Array && !isList(v) && (to.Kind == value.Text || to.Kind == value.Bytes) && !to.Untyped:
		return value.Value{}, false, fmt.Errorf("unsupported type %T for a value of type %s, as with pgx", given, to)
	case to.Kind == value.UUID && isBytes && v.Len() == uuidBytes:
		return value.OfText(uuidText(v)), true, nil
	case to.Kind == value.Bytes && isBytes:
		return value.OfBytes(string(v.Bytes())), true, nil
	case hasName && (to.Kind == value.Text || to.Kind == value.Bytes || to.Untyped && !isDuration) && (isNumber || v.Kind() == reflect.Bool):
		return value.OfText(named.String()), true, nil
	}
	return value.Value{}, false, nil
}

const uuidBytes = 16

func uuidText(v reflect.Value) string {
	var b [uuidBytes]byte
	for i := range b {
		b[i] = byte(v.Index(i).Uint())
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// pgxArray writes a list for a member to read. An element that has no text of
// its own is left to fail there, or to be encoded as JSON with the whole.
func (c *Converter) pgxArray(list reflect.Value) string {
	items := make([]string, list.Len())
	for i := range items {
		item := list.Index(i)
		if isList(item) {
			items[i] = c.pgxArray(item)
			continue
		}
		a, err := c.argument(item.Interface())
		v := a.value
		if err == nil && a.encode != nil {
			v, err = a.encode(value.Type{Kind: value.Opaque, Untyped: true})
		}
		switch {
		case err != nil:
			items[i] = "" // The member refuses an array with an empty element.
		case v.IsNull():
			items[i] = "NULL"
		case v.Kind == value.Bytes:
			items[i] = `"\\x` + hex.EncodeToString([]byte(v.Str)) + `"`
		default:
			items[i] = `"` + arrayEscapes.Replace(v.String()) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}"
}

// eitherArgument serves a statement whose members have both drivers. It fails where they disagree.
func (c *Converter) eitherArgument(given any) (argument, error) {
	a, err := c.pgxArgument(given)
	other, failure := c.pqArgument(given)
	if err != nil || failure != nil {
		return a, err
	}
	if _, isTime := postgres.Indirect(given).(time.Time); isTime || a.encode == nil {
		return other, nil
	}
	own := a.encode
	a.encode = func(to value.Type) (value.Value, error) {
		v, err := own(to)
		otherwise, failure := other.value, error(nil)
		if other.encode != nil {
			otherwise, failure = other.encode(to)
		}
		differs := v.String() != otherwise.String() && v.Str != otherwise.Str || v.Kind == value.Interval
		if err == nil && failure == nil && differs && to.Kind != value.JSON && a.elements == nil {
			return v, fmt.Errorf("a %T as a value of type %s is not supported here: pgx and lib/pq, which both reach members, send it differently", given, to)
		}
		return v, err
	}
	return a, nil
}
