package dialects_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/value"
)

var strangers = map[value.Kind][]string{
	value.Bool:    {"true", "false"},
	value.Int:     {"1", "7", "32768", "-9223372036854775808", "9223372036854775807"},
	value.Decimal: {"7.000", "7.001", "-0.005", "0.1000000000000000000001", "0.3", "-1", "9007199254740992.5", "9223372036854775807.5", "1e80", "-1e80", "1e-50", "NaN", "Infinity", "-Infinity"},
	value.Float:   {"-0", "0.7", "0.701", "7", "7.5", "1e300", "NaN", "Infinity", "-Infinity"},
	value.Text:    {"bogus", "Red", "red  ", "r😀", "1", "3", "5", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", `'; --\`},
	value.Bytes:   {`\x`, `\x7265`, `\xff`},
	value.Date:    {"2020-01-01", "0001-01-01 BC", "10000-01-01", "infinity", "-infinity"},
	value.Time:    {"12:00:00.4", "-01:00", "25:00", "838:59:59.5"},
	value.Timestamp: {
		"2020-05-05 00:00:00.4", "2020-05-05 12:00:00.0004", "1969-12-31 23:59:59.5", "1970-01-01", "0001-01-01 BC", "10000-01-01", "infinity", "-infinity",
	},
}

// trial compares what a member computes on one table with what we compute.
type trial struct {
	*testing.T
	s        site
	from     []render.From
	id, a, b *expr.Expr
	all      *value.Batch
	pushes   string
	// atoms are the conditions tried so far.
	atoms []*expr.Expr
}

func TestPushdownEqualsLocalComputation(t *testing.T) {
	eachServer(t, func(t *testing.T, s site, samples []sample) {
		s.createTypes(t)
		for i, sample := range samples {
			t.Run(sample.declared, func(t *testing.T) {
				table := s.fill(t, fmt.Sprint("t", i), sample)
				c := columns(table, 0)
				x := &trial{T: t, s: s, from: []render.From{{Table: table}}, id: c[0], a: c[1], b: c[2], all: s.readAll(t, table), pushes: sample.pushes}
				x.fence()
				x.condition(expr.IsNull(x.a), true)
				x.aggregates()
				x.groups()
				x.order(x.a)
				if k := x.a.Type.Kind; k == value.Opaque || k == value.JSON {
					return
				}
				for _, e := range x.widenings() {
					x.comparisons(e)
					x.keys(e)
				}
				x.patterns(func(e *expr.Expr) *expr.Expr { return e })
				x.collation()
				x.arithmetic()
				x.mixtures()
			})
		}
	})
}

func (x *trial) must(what string) bool { return strings.Contains(x.pushes, what) }

func (x *trial) eval(e *expr.Expr) *value.Vector { return must(e.Eval(&expr.Env{}, x.all))(x) }

func (x *trial) name(e *expr.Expr) string {
	return fmt.Sprintf("%.300q", e.Format(func(i int) string { return x.from[0].Table.Columns[i].Name }))
}

func ids(b *value.Batch) []int32 {
	var out []int32
	for _, id := range b.Cols[0].Ints {
		out = append(out, int32(id))
	}
	slices.Sort(out)
	return out
}

// condition tries e and its negation.
func (x *trial) condition(e *expr.Expr, required bool) {
	x.atoms = append(x.atoms, e)
	for _, e := range []*expr.Expr{e, expr.Not(e)} {
		fit := x.s.SQL.Condition(x.from, e)
		if required && fit != render.Exact {
			x.Errorf("%s is not pushed down", x.name(e))
		}
		want, err := e.Select(&expr.Env{}, x.all)
		if fit == render.Unfit || err != nil {
			continue
		}
		sel := &render.Select{From: x.from, Where: []*expr.Expr{e}, Output: []*expr.Expr{x.id}}
		rows, err := x.s.try(x, sel, nil)
		if err != nil {
			if !strings.Contains(err.Error(), "cannot be compared with text that is not in latin1") {
				x.Errorf("%s: %v", x.name(e), err)
			}
			continue
		}
		got := ids(rows)
		if fit == render.Superset {
			got = slices.DeleteFunc(got, func(id int32) bool { return !slices.Contains(want, id) })
		}
		if !slices.Equal(got, want) {
			x.Errorf("%s: got %v, want %v\n%.600s", x.name(e), got, want, must(x.s.Render(sel))(x).SQL(nil))
		}
	}
}

func (x *trial) widenings() []*expr.Expr {
	wider := map[value.Kind][]value.Type{
		value.Int: {value.Int8Type, value.DecimalType, value.Float8Type}, value.Float: {value.Float8Type}, value.UUID: {value.TextType}, value.Bool: {value.Int4Type},
		value.Decimal: {value.Float8Type}, value.Date: {value.TimestampTZType}, value.Timestamp: {value.TimestampTZType},
	}
	all := []*expr.Expr{x.a}
	for _, t := range wider[x.a.Type.Kind] {
		all = append(all, node(expr.OpCast, t, x.a))
	}
	return all
}

// values gives those that e takes, NULL among them, and some that it does not.
func (x *trial) values(e *expr.Expr) []value.Value {
	kind := e.Type.Kind
	texts := strangers[kind]
	if kind == value.TimestampTZ {
		texts = strangers[value.Timestamp]
	}
	values, own := parse(x, kind, texts...), x.eval(e)
	if kind == value.Text {
		values = append(values, value.OfText("red\x00"), value.OfText("re\x00d"))
	}
	for i := range own.Len() / 2 {
		values = append(values, own.Get(i))
	}
	return values
}

func (x *trial) comparisons(e *expr.Expr) {
	x.compareAs(e, x.values(e), func(e *expr.Expr) *expr.Expr { return e })
}

func (x *trial) compareAs(e *expr.Expr, values []value.Value, as func(*expr.Expr) *expr.Expr) {
	bare := e.BareColumn() != nil
	equality, order := bare && x.must("="), bare && x.must("<") && x.a.Type.Kind != value.UUID
	var list []*expr.Expr
	for _, v := range values {
		c := as(expr.Const(v, value.Type{Kind: e.Type.Kind}))
		x.condition(expr.Compare(expr.OpEq, as(e), c), equality)
		x.condition(expr.Compare(expr.OpLt, as(e), c), order)
		x.condition(expr.Compare(expr.OpLt, c, as(e)), order)
		list = append(list, c)
	}
	for _, part := range [][]*expr.Expr{list, list[:len(list)/2], list[max(len(list)-4, 0) : len(list)-1], list[:1]} {
		x.condition(node(expr.OpIn, value.BoolType, append([]*expr.Expr{as(e)}, part...)...), equality)
		x.condition(node(expr.OpSame, value.BoolType, as(e), part[len(part)-1]), equality)
	}
	if e == x.a {
		// Servers have other ways with long lists.
		long := append([]*expr.Expr{as(e)}, slices.Repeat(list[:len(list)-2], 1+1500/len(list))...)
		x.condition(node(expr.OpIn, value.BoolType, long...), equality)
		x.atoms = x.atoms[:len(x.atoms)-1]
		joins := x.must("=") && x.a.Type.Kind != value.Bytes
		x.condition(expr.Compare(expr.OpEq, as(x.a), as(x.b)), joins)
		x.condition(expr.Compare(expr.OpLe, as(x.a), as(x.b)), order)
		x.condition(node(expr.OpSame, value.BoolType, as(x.a), as(x.b)), joins)
		x.condition(node(expr.OpIn, value.BoolType, as(x.a), as(x.b), list[0]), joins)
	}
}

func (x *trial) patterns(as func(*expr.Expr) *expr.Expr) {
	if x.a.Type.Kind != value.Text {
		return
	}
	for _, p := range []string{"red", "red%", "red_", "RE%", "r_d", "_", "%", "", `5\%`, `5\_`, `5\\z`, "5_", "a*[b]?", "%!", "%😀", "%é%", "% ", `\red`} {
		x.condition(node(expr.OpLike, value.BoolType, as(x.a), as(constant(value.OfText(p)))), x.must("l"))
	}
}

// collation compares as the mysql dialect does on a case-insensitive column.
func (x *trial) collation() {
	name := x.a.Type.Collation
	if !strings.HasSuffix(name, "_ci") || strings.HasPrefix(name, "sjis") || strings.HasPrefix(name, "utf16") {
		return
	}
	as := func(e *expr.Expr) *expr.Expr {
		return &expr.Expr{Op: expr.OpCollate, Type: value.BytesType, Name: name, Args: []*expr.Expr{e}}
	}
	for _, s := range []string{"Red", "red  ", "zED", "r😀", "bogus"} {
		c := as(constant(value.OfText(s)))
		x.condition(expr.Compare(expr.OpEq, as(x.a), c), true)
		x.condition(node(expr.OpIn, value.BoolType, as(x.a), c, as(constant(value.OfText("ANT")))), true)
	}
	x.condition(expr.Compare(expr.OpEq, as(x.a), as(x.b)), true)
	x.patterns(as)
	// The order of symbols in the Unicode collations is each implementation's own.
	if strings.Contains(name, "general") || strings.Contains(name, "swedish") {
		x.condition(expr.Compare(expr.OpGt, as(x.a), as(constant(value.OfText("Q")))), true)
		x.order(as(x.a))
	}
}

func (x *trial) arithmetic() {
	if k := x.a.Type.Kind; k != value.Int && k != value.Decimal {
		return
	}
	x.condition(node(expr.OpCast, value.BoolType, x.a), x.a.Type.Kind == value.Int)
	wide := node(expr.OpCast, value.DecimalType, x.a)
	for _, op := range []expr.Op{expr.OpAdd, expr.OpSub, expr.OpMul} {
		for _, e := range []*expr.Expr{
			node(op, value.DecimalType, wide, node(expr.OpCast, value.DecimalType, x.b)),
			node(op, value.DecimalType, constant(value.OfDecimal(-150, 2)), wide),
		} {
			x.condition(expr.Compare(expr.OpGt, e, constant(value.OfDecimal(85, 1))), false)
			x.aggregate("sum", e, false, false)
		}
		if x.a.Type.Kind != value.Int {
			continue
		}
		e := expr.Compare(expr.OpLt, node(op, x.a.Type, x.a, expr.Const(value.OfInt(2), x.a.Type)), x.b)
		if _, overflow := e.Select(&expr.Env{}, x.all); overflow == nil {
			x.condition(e, false)
		} else if _, err := x.s.try(x, &render.Select{From: x.from, Where: []*expr.Expr{e}}, nil); err == nil {
			x.Errorf("%s overflows only here", x.name(e))
		}
	}
}

// mixtures nests the conditions, among them one that no member can compute.
func (x *trial) mixtures() {
	random, atoms := rand.New(rand.NewPCG(1, 2)), x.atoms
	unfit := node(expr.OpLike, value.BoolType, node(expr.OpCast, value.TextType, x.id), constant(value.OfText("%1%")))
	var build func(depth int) *expr.Expr
	build = func(depth int) *expr.Expr {
		if depth == 0 {
			if random.IntN(5) == 0 {
				return unfit
			}
			return atoms[random.IntN(len(atoms))]
		}
		l, r := build(depth-1), build(random.IntN(depth))
		return []*expr.Expr{
			expr.And(l, r), expr.And(r, l), expr.Or(l, r), expr.Not(expr.And(l, r)), expr.Not(expr.Or(l, r)), expr.IsNull(l),
			expr.Compare(expr.OpEq, l, r), node(expr.OpCase, value.BoolType, r, l, expr.Const(value.Value{}, value.BoolType)),
		}[random.IntN(8)]
	}
	for range 25 {
		x.condition(build(1+random.IntN(3)), false)
	}
}

func (x *trial) keys(e *expr.Expr) {
	if binds := x.s.SQL.Binds(x.from[0].Table.Columns[1]); !binds || e.BareColumn() == nil {
		if !binds && x.must("=") {
			x.Error("it cannot be a key")
		}
		return
	}
	values, own := x.values(e), x.eval(e)
	if e.Type.Kind == value.Text {
		values = append(values, value.OfText("\xff"))
	}
	for start := range 6 {
		width := 1 + start%2
		keys, wanted := value.NewBatch([]value.Type{e.Type, x.id.Type}[:width], 0), map[string]bool{}
		for i := start / 2; i < len(values); i += 1 + start/2 {
			for id := int64(0); id < int64(x.all.N) && (id == 0 || width == 2); id += 1 + int64(start/3) {
				row := []value.Value{values[i], value.OfInt(id)}[:width]
				keys.AppendRow(row)
				wanted[keyOf(row...)] = !values[i].IsNull()
			}
		}
		if start < 2 {
			keys = value.Concat(slices.Repeat([]*value.Batch{keys}, 1+3000/keys.N))
		}
		var want []int32
		for i := range x.all.N {
			if wanted[keyOf([]value.Value{own.Get(i), value.OfInt(int64(i))}[:width]...)] {
				want = append(want, int32(i))
			}
		}
		got := ids(must(x.s.try(x, &render.Select{From: x.from, Keys: []*expr.Expr{x.a, x.id}[:width], Output: []*expr.Expr{x.id}}, keys))(x))
		if !slices.Equal(got, want) {
			x.Errorf("%d-column keys as %s: got %v, want %v", width, e.Type, got, want)
		}
	}
}

func keyOf(values ...value.Value) string {
	var key []byte
	for _, v := range values {
		key = value.AppendKey(key, v)
	}
	return string(key)
}
