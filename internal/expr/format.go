package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

var symbols = [...]string{
	OpAnd: "AND", OpOr: "OR", OpEq: "=", OpNe: "<>", OpLt: "<", OpLe: "<=", OpGt: ">", OpGe: ">=",
	OpSame: "IS NOT DISTINCT FROM", OpLike: "LIKE", OpAdd: "+", OpSub: "-", OpMul: "*",
}

// mirrored is the comparison that means the same with its operands swapped.
func mirrored(op Op) Op {
	switch op {
	case OpLt:
		return OpGt
	case OpLe:
		return OpGe
	case OpGt:
		return OpLt
	case OpGe:
		return OpLe
	}
	return op
}

// Key is a canonical text of e: expressions with the same Key compute the same. It is
// empty for nil.
func (e *Expr) Key() string {
	switch {
	case e == nil:
		return ""
	case e.Op == OpColumn:
		return "#" + strconv.Itoa(e.Index)
	case e.Op == OpParam:
		return "$" + strconv.Itoa(e.Index) + ":" + e.Type.Layout()
	case e.Op == OpConst && e.Value.IsNull():
		return "NULL:" + e.Type.Layout()
	case e.Op == OpConst:
		return strconv.Quote(e.Value.String()) + ":" + e.Type.Layout()
	}
	op, name, args := e.Op, e.Name, make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.Key()
	}
	switch op {
	case OpEq, OpNe, OpSame, OpAnd, OpOr:
		slices.Sort(args)
	case OpGt, OpGe:
		op = mirrored(op)
		slices.Reverse(args)
	case OpCast:
		name = kernel.CastTarget(e.Type)
	}
	return fmt.Sprintf("%d%q(%s):%s", op, name, strings.Join(args, ","), e.Type.Layout())
}

// Format writes e as SQL for a reader. It is not meant for a server.
func (e *Expr) Format(name func(column int) string) string { return formatter(name).format(e) }

type formatter func(column int) string

func (f formatter) format(e *Expr) string {
	switch e.Op {
	case OpColumn:
		return f(e.Index)
	case OpConst:
		return formatConst(e.Value)
	case OpParam:
		return "$" + strconv.Itoa(e.Index+1)
	case OpCast:
		return "CAST(" + f.format(e.Args[0]) + " AS " + kernel.CastTarget(e.Type) + ")"
	case OpNot:
		if arg := e.Args[0]; arg.Op == OpIsNull {
			return f.operand(arg, arg.Args[0]) + " IS NOT NULL"
		}
		return "NOT (" + f.format(e.Args[0]) + ")"
	case OpIsNull:
		return f.operand(e, e.Args[0]) + " IS NULL"
	case OpIn:
		return f.operand(e, e.Args[0]) + " IN (" + f.list(e.Args[1:]) + ")"
	case OpElement:
		return "element"
	case OpEach:
		return e.Name + "(" + f.format(e.Args[1]) + " in " + f.format(e.Args[0]) + ")"
	case OpCase:
		return f.branches(e.Args)
	case OpCollate:
		return f.operand(e, e.Args[0]) + " COLLATE " + strconv.Quote(e.Name)
	}
	symbol := e.symbol()
	if symbol == "" {
		return e.Name + "(" + f.list(e.Args) + ")"
	}
	parts := make([]string, len(e.Args))
	for i, arg := range e.Args {
		parts[i] = f.operand(e, arg)
	}
	return strings.Join(parts, " "+symbol+" ")
}

// symbol is the infix operator that writes e, if there is one.
func (e *Expr) symbol() string {
	if int(e.Op) < len(symbols) {
		return symbols[e.Op]
	}
	if e.Op == OpFunc && len(e.Args) == 2 && strings.ContainsAny(e.Name, "+-*/%|&#<>?") {
		return e.Name
	}
	return ""
}

// precedence ranks how strongly e binds its operands.
func (e *Expr) precedence() int {
	switch {
	case e.Op == OpOr:
		return 0
	case e.Op == OpAnd:
		return 1
	case e.Op >= OpNot && e.Op <= OpLike:
		return 2
	case e.Op == OpCollate:
		return 4
	case e.Op >= OpAdd && e.symbol() != "":
		return 3
	}
	return 5
}

func (f formatter) operand(parent, e *Expr) string {
	if e.precedence() <= parent.precedence() {
		return "(" + f.format(e) + ")"
	}
	return f.format(e)
}

func (f formatter) list(args []*Expr) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = f.format(arg)
	}
	return strings.Join(parts, ", ")
}

func (f formatter) branches(args []*Expr) string {
	var out strings.Builder
	out.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		out.WriteString(" WHEN " + f.format(args[0]) + " THEN " + f.format(args[1]))
	}
	return out.String() + " ELSE " + f.format(args[0]) + " END"
}

func formatConst(v value.Value) string {
	if v.IsNull() || v.Kind == value.Bool || kernel.IsNumber(v.Kind) {
		return v.String()
	}
	return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
}
