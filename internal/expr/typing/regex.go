package typing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var postgresRegexCalls = map[string][]signature{
	"regexp_like":   atLeast(2, sig("regexp_like", value.BoolType, textType, textType, textType)),
	"regexp_count":  atLeast(2, sig("regexp_count", value.Int4Type, textType, textType, anyInt, textType)),
	"regexp_instr":  atLeast(2, sig("regexp_instr", value.Int4Type, textType, textType, anyInt, anyInt, anyInt, textType, anyInt)),
	"regexp_substr": atLeast(2, sig("regexp_substr", textType, textType, textType, anyInt, anyInt, textType, anyInt)),
	"regexp_replace": append([]signature{sig("regexp_replace", textType, textType, textType, textType, textType)},
		atLeast(3, sig("regexp_replace", textType, textType, textType, textType, anyInt, anyInt, textType))...),
	"regexp_match":          optional(sig("regexp_match", textArrayType, textType, textType, textType)),
	"regexp_split_to_array": optional(sig("regexp_split_to_array", textArrayType, textType, textType, textType)),
	"similar_to_escape":     optional(sig("similar_to_escape", textType, textType, textType)),
}

var regexOperators = []string{"~", "~*", "!~", "!~*"}

func (b Builder) regexOperator(op string, l, r *expr.Expr) (*expr.Expr, error) {
	args := []*expr.Expr{asPatternSubject(l), r}
	if strings.HasSuffix(op, "*") || l.Type.Caseless {
		args = append(args, expr.TextConst("i"))
	}
	fitting := b.bestFits(postgresRegexCalls["regexp_like"], args)
	if fitting == nil {
		return nil, noOperator(op, l, r)
	}
	e, err := b.invoke(fitting[0], args)
	if err == nil && op[0] == '!' {
		e = expr.Not(e)
	}
	return e, err
}

// mysqlRegexCalls take a last argument that mysqlRegexCall adds.
var mysqlRegexCalls = map[string][]signature{
	"regexp":         {sig("mysql_regexp", value.BoolType, textType, textType, textType)},
	"regexp_instr":   {sig("mysql_regexp_instr", value.Int8Type, textType, textType, textType)},
	"regexp_substr":  {sig("mysql_regexp_substr", textType, textType, textType, textType)},
	"regexp_replace": {sig("mysql_regexp_replace", textType, textType, textType, textType, textType)},
}

// mysqlRegexCall builds a call of mysqlRegexCalls. It ignores case if the collation does.
func (b Builder) mysqlRegexCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	s := mysqlRegexCalls[name][0]
	if len(args) != len(s.params)-1 {
		return nil, noFunction(name, args)
	}
	args, err := expr.MapList(args, func(e *expr.Expr) (*expr.Expr, error) { return mysqlAs(e, textType) })
	if err != nil {
		return nil, err
	}
	t, err := b.inheritCollation(textType, args...)
	if err != nil {
		return nil, err
	}
	flags := ""
	if kernel.IgnoresCase(t.Collation) {
		flags = "i"
	}
	return b.invoke(s, append(slices.Clip(args), expr.Const(value.OfText(flags), mysqlTextType)))
}

// regexSets are the functions that return the matches of a pattern as rows.
var regexSets = map[string]setFunction{
	"regexp_matches":        Builder.regexpMatches,
	"regexp_split_to_table": elementsOf("regexp_split_to_array"),
}

// regexArrayCall applies a function that returns pieces of its text, which keep its collation.
func (b Builder) regexArrayCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	fitting := b.bestFits(postgresRegexCalls[name], args)
	if fitting == nil {
		return nil, noFunction(name, args)
	}
	args, err := b.convertArguments(fitting[0], args)
	if err != nil {
		return nil, err
	}
	piece, err := b.inheritCollation(textType, args...)
	if err = cmp.Or(err, b.checkTextCall(name, piece, args)); err != nil {
		return nil, err
	}
	// The call is not folded, so that regexpMatches can take it apart.
	e := &expr.Expr{Op: expr.OpFunc, Name: name, Type: ArrayTypeOf(piece), Args: args}
	e.Type.Letters = b.letters(piece)
	return checkPattern(e)
}

func (b Builder) regexpMatches(call SetSpec) (Set, error) {
	if n := len(call.Args); n != 2 && n != 3 {
		return Set{}, noFunction(call.Name, call.Args)
	}
	// Only regexp_matches takes the flag g, so the pattern is checked without flags.
	first, err := b.regexArrayCall("regexp_match", call.Args[:2])
	if err != nil {
		return Set{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	flags, err := expr.MapList(call.Args[2:], func(e *expr.Expr) (*expr.Expr, error) {
		if !isOpen(e) && e.Type.Kind != value.Text {
			return nil, noFunction(call.Name, call.Args)
		}
		return coerce(e, textType)
	})
	return setOf("regexp_matches", first.Type, slices.Concat(first.Args, flags)...), cmp.Or(err, call.undeclared())
}
