package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// This file has the calls that signatures cannot describe, and that belong to no larger subject.

// sessionCalls maps the functions that say who and where a session is to the names under
// which a kernel.NameSource knows them.
var sessionCalls = [...]map[string]string{
	syntax.Postgres: {
		"current_user": "current_user", "user": "current_user", "current_role": "current_user", "session_user": "session_user",
		"current_database": "current_database", "current_catalog": "current_database", "current_schema": "current_schema",
	},
	syntax.MySQL: {
		"current_user": "current_user", "user": "session_user", "session_user": "session_user", "system_user": "session_user",
		"database": "current_database", "schema": "current_database",
	},
}

func (b Builder) sessionCall(name string) *expr.Expr {
	t := value.Type{Kind: value.Text, Name: "name"}
	if b.mysql() {
		t = mysqlTextType
	}
	return expr.Call(kernel.SessionName, t, expr.TextConst(sessionCalls[b.Dialect][name]))
}

// zonedTimeType is timetz, of which only current_time is computed.
var zonedTimeType = value.Type{Kind: value.Opaque, Name: "timetz"}

func currentZonedTime(name string, args []*expr.Expr) (*expr.Expr, error) {
	now, err := currentTime(name, instantType, args, "round_seconds")
	if err != nil {
		return nil, err
	}
	return expr.Call("current_time", zonedTimeType, now), nil
}

// withoutZonedTime turns current_time into what a cast to a time or to text can take.
func withoutZonedTime(e *expr.Expr, to value.Type) *expr.Expr {
	switch {
	case e.Op != expr.OpFunc || e.Name != "current_time":
	case to.Kind == value.Time:
		return e.Args[0]
	case to.Kind == value.Text:
		return e.WithType(textType)
	}
	return e
}

// overlaps is (start, end) OVERLAPS (start, end). An end may be given as a length.
func (b Builder) overlaps(args []*expr.Expr) (*expr.Expr, error) {
	ends := slices.Clone(args)
	typed := func(kind value.Kind) bool {
		return slices.ContainsFunc(args, func(e *expr.Expr) bool { return !isOpen(e) && e.Type.Kind == kind })
	}
	t := instantType
	if typed(value.Time) {
		t = timeType
	} else if typed(value.Timestamp) && !typed(value.TimestampTZ) {
		t = timestampType
	}
	for i, e := range args {
		var err error
		switch _, fits := implicitCost(e, t); {
		case i%2 == 1 && e.Type.Kind == value.Interval:
			ends[i] = expr.Call("add_interval", t, ends[i-1], e.WithType(intervalType))
			err = checkRepeatable(ends[i-1])
		case fits:
			ends[i], err = coerce(e, t)
		default:
			err = noFunction("overlaps", args)
		}
		if err != nil {
			return nil, err
		}
	}
	return expr.Call("overlaps", value.BoolType, ends...), nil
}

// quote applies quote_literal or quote_nullable, which take the text of any value.
func (b Builder) quote(name string, e *expr.Expr) (*expr.Expr, error) {
	text, err := b.textCast(e, textType)
	if err != nil {
		return nil, err
	}
	return b.resolve(name, postgresCalls[name], []*expr.Expr{text})
}

// bucketAmong is width_bucket with an array of thresholds.
func (b Builder) bucketAmong(args []*expr.Expr) (*expr.Expr, error) {
	thresholds, err := openAs(args[1], ArrayTypeOf(expr.BareType(args[0].Type)))
	if err != nil {
		return nil, err
	}
	if !isArray(thresholds) {
		return nil, noFunction("width_bucket", args)
	}
	arrays, operands, err := b.unifyElements("width_bucket", []*expr.Expr{thresholds}, args[:1])
	if err != nil {
		return nil, err
	}
	if k := operands[0].Type.Kind; !kernel.IsNumber(k) && !kernel.IsTemporal(k) {
		return nil, noFunction("width_bucket", args)
	}
	return expr.Call("bucket_among", value.Int4Type, operands[0], arrays[0]), nil
}
