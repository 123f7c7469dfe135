package typing

import (
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

var postgresTimeCalls = map[string][]signature{
	"extract": {
		sig("extract", decimalType, textType, instantType), sig("extract", decimalType, textType, timestampType),
		sig("extract", decimalType, textType, dateType), sig("extract", decimalType, textType, timeType),
		sig("extract", decimalType, textType, intervalType),
	},
	"date_trunc": {
		sig("date_trunc", instantType, textType, instantType), sig("date_trunc", timestampType, textType, timestampType),
		sig("date_trunc", intervalType, textType, intervalType), sig("date_trunc_in", instantType, textType, instantType, textType),
	},
	"date_bin": {
		sig("date_bin", instantType, intervalType, instantType, instantType),
		sig("date_bin", timestampType, intervalType, timestampType, timestampType),
	},
	"age": {sig("age", intervalType, instantType, instantType), sig("age", intervalType, timestampType, timestampType)},
	"timezone": {
		sig("timezone", timestampType, textType, instantType), sig("timezone", instantType, textType, timestampType),
		sig("timezone", timestampType, intervalType, instantType), sig("timezone", instantType, intervalType, timestampType),
	},
	"isfinite":         {sig("isfinite", value.BoolType, instantType), sig("isfinite", value.BoolType, intervalType)},
	"justify_days":     {sig("justify_days", intervalType, intervalType)},
	"justify_hours":    {sig("justify_hours", intervalType, intervalType)},
	"justify_interval": {sig("justify_interval", intervalType, intervalType)},
	"make_date":        {sig("make_timestamp", dateType, anyInt, anyInt, anyInt)},
	"make_time":        {sig("make_time", timeType, anyInt, anyInt, floatType)},
	"make_timestamp":   {sig("make_timestamp", timestampType, anyInt, anyInt, anyInt, anyInt, anyInt, floatType)},
	"make_timestamptz": {sig("make_timestamp", instantType, anyInt, anyInt, anyInt, anyInt, anyInt, floatType)},
	"make_interval":    {sig("make_interval", intervalType, anyInt, anyInt, anyInt, anyInt, anyInt, anyInt, floatType)},
	"to_date":          {sig("to_timestamp", dateType, textType, textType)},
	"to_timestamp":     {sig("to_timestamp", instantType, textType, textType), sig("from_epoch", instantType, floatType)},
	"to_char": {
		sig("to_char", textType, instantType, textType), sig("to_char", textType, timestampType, textType),
		sig("to_char", textType, intervalType, textType),
		sig("number_to_char", textType, anyInt, textType), sig("number_to_char", textType, decimalType, textType),
		sig("number_to_char", textType, floatType, textType),
	},
}

// timeCall applies one of postgresTimeCalls. Given the choice, PostgreSQL takes
// a date for an instant.
func (b Builder) timeCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if name == "age" && len(args) == 1 {
		today, err := now(name, dateType, nil, "")
		if err != nil {
			return nil, err
		}
		args = []*expr.Expr{today, args[0]}
	}
	signatures := postgresTimeCalls[name]
	if name != "extract" && expr.All(args, func(e *expr.Expr) bool { return isOpen(e) || e.Type.Kind != value.Timestamp }) {
		args, _ = expr.Each(args, func(e *expr.Expr) (*expr.Expr, error) { // It cannot fail.
			if e.Type.Kind == value.Date {
				return expr.CastOf(e, instantType), nil
			}
			return e, nil
		})
	}
	return b.resolve(name, signatures, args)
}
