package expr

import (
	"slices"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

// ZonedLiteral names the cast that reads a literal without an offset as an instant.
const ZonedLiteral = "literal"

// TypedText names the cast that reads text as a date, a time or an interval in any form that
// people type for PostgreSQL.
const TypedText = "typed text"

// WithLiteralsIn replaces each ZonedLiteral in e with its instant in the zone that find
// returns. That need not be the zone in which e will run. find is called only if there is
// such a literal.
func (e *Expr) WithLiteralsIn(find func() *zone.Zone) (*Expr, error) {
	if !e.hasZonedLiteral() {
		return e, nil
	}
	if e.Name == ZonedLiteral {
		v, err := e.Constant(&Env{Zone: kernel.InZone{Zone: find()}})
		return Const(v, e.Type), err
	}
	args, err := MapList(e.Args, func(arg *Expr) (*Expr, error) { return arg.WithLiteralsIn(find) })
	read := *e
	read.Args = args
	return &read, err
}

func (e *Expr) hasZonedLiteral() bool {
	return e.Op == OpCast && e.Name == ZonedLiteral || slices.ContainsFunc(e.Args, (*Expr).hasZonedLiteral)
}

// ReadsZone reports whether e may depend on the time zone.
func (e *Expr) ReadsZone() bool {
	return e.readsZoneItself() || slices.ContainsFunc(e.Args, (*Expr).ReadsZone)
}

// zoneless are the functions that take or give instants and need no zone.
var zoneless = []string{
	"now", "coalesce", "greatest", "least", "num_nulls", "num_nonnulls", "difference", "round_seconds", "trunc_seconds", "date_bin",
	"isfinite", "from_epoch", "timezone", "date_trunc_in", "unix_timestamp", "overlaps",
}

func (e *Expr) readsZoneItself() bool {
	isInstant := func(e *Expr) bool { return e.Type.Kind == value.TimestampTZ }
	if (e.Op == OpFunc || e.Op == OpEach) && e.Type.NestsInstants() {
		return true
	}
	switch e.Op {
	case OpCast:
		return isInstant(e) != isInstant(e.Args[0])
	case OpFunc:
		if e.Name == "from_unixtime" || e.Name == "mysql_datetime" || e.Name == "unix_timestamp" && !isInstant(e.Args[0]) {
			return true
		}
		return !slices.Contains(zoneless, e.Name) && (isInstant(e) || slices.ContainsFunc(e.Args, isInstant))
	}
	return false
}

// WithoutZone takes a condition that converts a value between instants and the wall clock
// and compares it with constants. It returns one that converts the constants instead, so
// that a member can test it with its indexes. Any other condition is returned as it is.
// With a nil env, only the shape of the result is right, and not its constants.
func (e *Expr) WithoutZone(env *Env) (*Expr, error) {
	if (e.Op < OpEq || e.Op > OpGe) && e.Op != OpIn {
		return e, nil
	}
	op, converted, constants := e.Op, e.Args[0], e.Args[1:]
	if op != OpIn && converted.IsConstant() {
		op, converted, constants = mirrored(op), e.Args[1], e.Args[:1]
	}
	if !convertsByZone(converted) || converted.IsConstant() || len(constants) == 0 || !All(constants, (*Expr).IsConstant) {
		return e, nil
	}
	if converted.Name == kernel.ForeignWall {
		env = env.ForForeignInstants()
	}
	operand := converted.Args[0]
	if operand.Type.Kind == value.Date {
		operand = CastOf(operand, value.TimestampType)
	}
	if op != OpIn {
		return compareUnconverted(env, op, operand, constants[0])
	}
	plain := Predicate(OpIn, operand)
	var nearChanges []*Expr
	for _, c := range constants {
		test, err := compareUnconverted(env, OpEq, operand, c)
		switch {
		case err != nil:
			return nil, err
		case test.Op == OpEq:
			plain.Args = append(plain.Args, test.Args[1])
		default:
			nearChanges = append(nearChanges, test)
		}
	}
	if len(plain.Args) == 1 {
		return Or(nearChanges...), nil
	}
	return Or(append(nearChanges, plain)...), nil
}

func convertsByZone(e *Expr) bool {
	return (e.Op == OpCast || e.Name == kernel.ForeignWall) && e.readsZoneItself() && e.Args[0].Type.Kind.IsCalendar() && e.Type.Kind.IsCalendar() && e.Type.Kind != value.Date
}

// compareUnconverted compares operand with the constant converted to the operand's type.
// Near a change of the zone's offset, each side of the change has a bound of its own.
func compareUnconverted(env *Env, op Op, operand, constant *Expr) (*Expr, error) {
	t := BareType(operand.Type)
	against := func(op Op, micros int64) *Expr {
		return Predicate(op, operand, Const(value.Value{Kind: t.Kind, Int: micros}, t))
	}
	if env == nil {
		return against(op, 0), nil
	}
	v, err := constant.Constant(env)
	switch {
	case err != nil:
		return nil, err
	case v.IsNull():
		return Predicate(op, operand, NullOf(t)), nil
	case !kernel.IsOrdinaryDate(v):
		return against(op, v.Int), nil
	}
	z, err := env.TimeZone()
	if err != nil {
		return nil, err
	}
	c := z.ChangeNear(v.Int)
	change, before, after := c.At, v.Int-c.Before, v.Int-c.After
	if t.Kind == value.Timestamp {
		change, before, after = z.Turn(c), v.Int+c.Before, v.Int+c.After
	}
	if before == after {
		return against(op, before), nil
	}
	return Or(And(against(OpLt, change), against(op, before)), And(against(OpGe, change), against(op, after))), nil
}

// InUTC converts an argument or a literal to the timestamp that a clock in UTC shows at
// that time. That is how SQLite reads a time that has an offset.
func InUTC(e *Expr) *Expr {
	if e.Op != OpParam && e.Op != OpConst {
		return e
	}
	switch e.Type.Kind {
	case value.TimestampTZ:
		return Call("timezone", value.TimestampType, TextConst("UTC"), e.WithType(value.TimestampTZType))
	case value.Text:
		return Call("utc_datetime", value.TimestampType, e.WithType(value.TextType))
	}
	return e
}

// ZonedColumn is the column that e converts between instants and the wall clock,
// if ZonedKeys can undo that. Otherwise it is nil.
func (e *Expr) ZonedColumn(d syntax.Dialect) *Expr {
	// MySQL takes all the times that a change skips for one instant.
	if e.Op != OpCast || !convertsByZone(e) || d == syntax.MySQL && e.Type.Kind == value.TimestampTZ {
		return nil
	}
	return e.Args[0].BareColumn()
}

// ZonedKeys returns the two values of a ZonedColumn that may convert to key. They differ
// only near a change of the zone's offset.
func ZonedKeys(key *Expr) (before, after *Expr) {
	t := value.TimestampTZType
	if key.Type.Kind == value.TimestampTZ {
		t = value.TimestampType
	}
	return Call("by_offset_before", t, key), Call("by_offset_after", t, key)
}
