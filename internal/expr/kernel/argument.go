package kernel

import (
	"errors"
	"strconv"
	"time"

	"github.com/mediator/mediator/internal/value"
)

func (env *Env) Argument(i int, to value.Type) (value.Value, error) {
	if env.Encode == nil {
		return env.convertArgument(env.Args[i], to)
	}
	v, err := env.Encode(i, to)
	// A parameter that is still open stands in a member's SQL, where the member types it.
	if err != nil || to.Untyped && v.Kind == value.Text {
		return v, err
	}
	return env.convertArgument(v, to)
}

// convertArgument does what PostgreSQL does with the text that lib/pq sends.
func (env *Env) convertArgument(v value.Value, to value.Type) (value.Value, error) {
	switch {
	case v.IsNull():
		return v, nil
	case to.Kind == value.Null:
		return value.Value{}, errors.New("its type cannot be determined")
	case v.Kind == value.Int && to.Kind == value.Int:
		return fitInt(v.Int, to)
	case v.Kind == value.Float && to.Kind == value.Float && to.Size != 4:
		return v, nil
	case v.Kind == value.Bool && to.Kind == value.Int:
		return value.OfInt(v.Int), nil
	case v.Kind.InStrs() && to.Kind == value.Bytes:
		return value.OfBytes(v.Str), nil
	case v.Kind.InStrs():
		return env.ParseInput(to, v.Str)
	case v.IsZeroDate() && to.Kind.IsCalendar(), v.Kind == to.Kind && (v.Kind == value.Timestamp || v.Kind == value.Interval):
		v.Kind = to.Kind
		return v, nil
	case v.Kind == value.Timestamp:
		return env.ParseInput(to, v.String())
	case v.Kind == value.TimestampTZ:
		return convertTimeArgument(v, to)
	case v.Kind == value.Float && (!IsInf(v.Float) || !IsNumber(to.Kind)):
		return parseInput(to, strconv.FormatFloat(v.Float, 'f', -1, 64))
	}
	return parseInput(to, v.String())
}

func convertTimeArgument(v value.Value, to value.Type) (value.Value, error) {
	if v.IsInfinite() {
		return parseInput(to, v.String())
	}
	local := v.Time().In(time.FixedZone("", int(v.Scale)))
	if to.Kind == value.Time {
		// The server drops the date, also the one by which lib/pq delivers 24:00.
		local = time.Date(1970, 1, 1, local.Hour(), local.Minute(), local.Second(), local.Nanosecond(), time.UTC)
	}
	if to.Kind.IsCalendar() || to.Kind == value.Time {
		return value.OfTime(to.Kind, local), nil
	}
	return parseInput(to, local.Format("2006-01-02 15:04:05.999999Z07:00"))
}
