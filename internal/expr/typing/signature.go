package typing

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/value"
)

// The types that signatures name.
var (
	anyInt        = value.Type{Kind: value.Int}
	floatType     = value.Float8Type
	decimalType   = value.DecimalType
	textType      = value.TextType
	dateType      = value.DateType
	timeType      = value.TimeType
	timestampType = value.TimestampType
	instantType   = value.TimestampTZType
	intervalType  = value.IntervalType
)

// signature is one way to call a function or an operator.
type signature struct {
	// kernel is a name in expr.Kernels.
	kernel string
	result value.Type
	params []value.Type
	// swapped is set if the caller gives the two arguments in the opposite order.
	swapped bool
}

// sig makes a signature from the name of a kernel, its result and its parameters.
func sig(kernelName string, result value.Type, params ...value.Type) signature {
	return signature{kernel: kernelName, result: result, params: params}
}

// optional returns s with and without its last parameter.
func optional(s signature) []signature { return atLeast(len(s.params)-1, s) }

// atLeast returns s with its first n parameters, and with each longer list of them.
func atLeast(n int, s signature) []signature {
	var out []signature
	for ; n <= len(s.params); n++ {
		out = append(out, sig(s.kernel, s.result, s.params[:n]...))
	}
	return out
}

func floatOrDecimal(function string) []signature {
	return []signature{sig(function, floatType, floatType), sig(function, decimalType, decimalType)}
}

// implicitCost says whether PostgreSQL would pass e as a parameter of type to,
// and how much it would prefer not to.
func implicitCost(e *expr.Expr, to value.Type) (cost int, ok bool) {
	switch from := e.Type.Kind; {
	case e.Type.Enum.IsPostgres():
		return 0, false
	case from == value.Null || isOpen(e) && from.InStrs() || from == to.Kind:
		return 0, true
	case from == value.Int && to.Kind == value.Float, from == value.Date && to.Kind == value.Timestamp:
		return 2, true
	case from == value.Int && to.Kind == value.Decimal, from.IsCalendar() && to.Kind == value.TimestampTZ:
		return 3, true
	case from == value.Decimal && to.Kind == value.Float, from == value.UUID && to.Kind == value.Text,
		from == value.Time && to.Kind == value.Interval:
		return 4, true
	case isOpen(e) && from.IsCalendar() && (to.Kind.IsCalendar() || to.Kind == value.Time):
		return 0, true
	}
	return 20, isOpen(e)
}

func (s signature) arrange(args []*expr.Expr) []*expr.Expr {
	if s.swapped {
		return []*expr.Expr{args[1], args[0]}
	}
	return args
}

// bestFits lists the signatures that args fit best.
func (b Builder) bestFits(signatures []signature, args []*expr.Expr) []signature {
	var best []signature
	least := math.MaxInt
	for _, s := range signatures {
		if len(s.params) != len(args) {
			continue
		}
		total, fits := 0, true
		for i, arg := range s.arrange(args) {
			// MySQL converts anything; where we cannot, invoke says so.
			cost, ok := implicitCost(arg, s.params[i])
			total, fits = total+cost, fits && (ok || b.mysql())
		}
		if fits && total < least {
			best, least = nil, total
		}
		if fits && total == least {
			best = append(best, s)
		}
	}
	return best
}

// resolve calls the function name by the one of its signatures that args fit best.
func (b Builder) resolve(name string, signatures []signature, args []*expr.Expr) (*expr.Expr, error) {
	best := b.bestFits(signatures, args)
	if len(best) == 0 {
		return nil, noFunction(name, args)
	}
	return b.invoke(best[0], args)
}

// convertArguments converts args to the parameters of s.
func (b Builder) convertArguments(s signature, args []*expr.Expr) ([]*expr.Expr, error) {
	convert := asKind
	if b.mysql() {
		convert = mysqlAs
	}
	args = slices.Clone(s.arrange(args))
	for i, arg := range args {
		var err error
		if args[i], err = convert(arg, expr.BareType(s.params[i])); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// invoke converts args to the parameters of s, and calls its kernel.
func (b Builder) invoke(s signature, args []*expr.Expr) (*expr.Expr, error) {
	args, err := b.convertArguments(s, args)
	if err != nil {
		return nil, err
	}
	name := s.kernel
	t, err := b.inheritCollation(s.result, args...)
	if err != nil {
		return nil, err
	}
	if !b.mysql() && slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Type.Kind == value.Text }) {
		text, err := b.inheritCollation(textType, args...)
		if err == nil {
			err = b.checkTextCall(name, text, args)
		}
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(name, "regexp_") {
			t.Letters = b.letters(text)
		}
	}
	if name == "lower" || name == "upper" || name == "initcap" {
		if name, err = b.caseFunction(name, t); err != nil {
			return nil, err
		}
	}
	return checkPattern(expr.Call(name, t, args...))
}

// checkPattern refuses a call whose constant pattern, format or unit we lack. To find out,
// it calls the function with zeros for the arguments that are not known yet.
func checkPattern(e *expr.Expr) (*expr.Expr, error) {
	at := expr.Kernels[e.Name].PatternArg - 1
	if at < 0 || at >= len(e.Args) || !isKnownAtPlanning(e.Args[at]) {
		return e, nil
	}
	trial := *e
	trial.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if !isKnownAtPlanning(arg) {
			trial.Args[i] = expr.Const(value.Value{Kind: arg.Type.Kind}, arg.Type)
		}
	}
	if _, err := trial.Constant(nil); errors.Is(err, expr.ErrUnsupported) {
		return nil, err
	}
	return e, nil
}

// isKnownAtPlanning reports whether e needs neither rows, nor arguments, nor the clock,
// nor its session.
func isKnownAtPlanning(e *expr.Expr) bool {
	return e.IsConstant() && !e.ReadsClock() && !e.ReadsSession() && !readsArguments(e)
}

func readsArguments(e *expr.Expr) bool {
	return e.Op == expr.OpParam || slices.ContainsFunc(e.Args, readsArguments)
}

// SignedFunctions lists the functions that have signatures, table by table.
func SignedFunctions() (names []string) {
	for _, table := range []map[string][]signature{postgresCalls, postgresTimeCalls, mysqlCalls, mysqlJSONCalls} {
		names = append(names, slices.Sorted(maps.Keys(table))...)
	}
	return slices.Concat(names, slices.Sorted(maps.Keys(mysqlClockCalls)), slices.Sorted(maps.Keys(mysqlByteCalls)))
}
