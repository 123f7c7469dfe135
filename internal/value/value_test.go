package value

import (
	"bytes"
	"database/sql/driver"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
)

var kinds = []Kind{Bool, Int, Float, Decimal, Text, Bytes, Date, Time, Timestamp, TimestampTZ, Interval}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// random makes values that are often equal, and often extreme.
func random(r *rand.Rand, k Kind) Value {
	n := pick(r, 0, 1, -1, 10, 100, math.MaxInt64, math.MinInt64, r.Int64(), -r.Int64N(1e6))
	switch k {
	case Bool:
		return OfBool(n > 0)
	case Int:
		return OfInt(n)
	case Float:
		return OfFloat(pick(r, float64(n), math.Copysign(0, -1), math.NaN(), math.Inf(-1), r.NormFloat64()*1e-7))
	case Decimal:
		zeros := pick[int32](r, 0, 1, 30)
		d := &apd.Decimal{Form: pick(r, apd.Finite, apd.Finite, apd.Finite, apd.Finite, apd.NaN, apd.Infinite), Negative: n < 0, Exponent: -zeros - r.Int32N(3)}
		d.Coeff.Abs(d.Coeff.Mul(apd.NewBigInt(n), BigPowerOfTen(zeros)))
		return pick(r, OfBig(d), OfDecimal(n, 2))
	case Text, Bytes:
		return Value{Kind: k, Str: pick(r, "", "a", "a ", "\x00", `\x`, "é")}
	case Time:
		return Value{Kind: k, Int: n % (838 * Hour)}
	case Interval:
		return Value{Kind: k, Span: Span{Months: pick[int32](r, 0, 1, -13), Days: pick[int32](r, 0, 30, -1), Micros: pick(r, 0, Day, n%(1e6*Hour))}}
	}
	if n != Infinity && n != NegInfinity {
		n = pick(r, n%-MinTimestamp, n%MaxTimestamp&math.MaxInt64%MaxTimestamp)
		if k == Date {
			n -= n % Day
		}
	}
	return Value{Kind: k, Int: n}
}

func TestKeysAreEqualWhenValuesAre(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 50000 {
		k := pick(r, kinds...)
		a, b := random(r, k), random(r, k)
		aKey, bKey, order := AppendKey(nil, a), AppendKey(nil, b), Compare(a, b)
		if bytes.HasPrefix(aKey, bKey) != (order == 0) || order != -Compare(b, a) {
			t.Fatalf("%s and %s compare as %d, with keys %x and %x", a, b, order, aKey, bKey)
		}
		v := NewVector(k, 0)
		v.Append(a)
		v.Append(b)
		if !bytes.Equal(v.AppendKey(nil, 1), bKey) || CompareAt(v, 0, v, 1) != order {
			t.Fatalf("a vector treats %s and %s otherwise", a, b)
		}
	}
}

func TestTextRoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		v := random(r, pick(r, kinds...))
		if got, err := Parse(Type{Kind: v.Kind}, v.String()); err != nil || !Identical(got, v) {
			t.Fatalf("%s %q reads back as %s, %v", v.Kind, v, got, err)
		}
	}
}

func TestParseSurvivesDamage(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for range 50000 {
		k := pick(r, kinds...)
		s := random(r, k).String()
		at := r.IntN(len(s) + 1)
		s = s[:at] + pick(r, "", "-", ":", ".", " ", "e", "T", "P", `\`, "99999999999999") + s[at+r.IntN(len(s)-at+1):]
		if v, err := Parse(Type{Kind: k}, s); err == nil && v.Kind != k {
			t.Fatalf("%q as %s is %#v", s, k, v)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		typ        Type
		text, want string
	}{
		{TimestampTZType, "2024-03-01 01:00:00.5 +0530 IST", "2024-02-29 19:30:00.5+00"},
		{TimestampTZType, "1900-01-01 00:00:00+00:19:32", "1899-12-31 23:40:28+00"},
		{Type{Kind: Timestamp}, "2024-03-01T01:00+05", "2024-03-01 01:00:00"},
		{Type{Kind: Date}, "0000-00-00", `value out of range for type date: "0000-00-00"`},
		{Type{Kind: Date}, "01/02/2024", `invalid input syntax for type date: "01/02/2024"`},
		{Type{Kind: Time}, "-838:59:59", "-838:59:59"},
		{Type{Kind: Int, Size: 2}, "32768", `value out of range for type smallint: "32768"`},
		{Type{Kind: Text, Padded: true}, " a  ", " a"},
		{DecimalType, "-0.00", "0.00"},
		{DecimalType, "1.5e3", "1500"},
		{DecimalType, "1e999999999", `value out of range for type numeric: "1e999999999"`},
	} {
		v, err := Parse(c.typ, c.text)
		got := v.String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q as %s is %q, want %q", c.text, c.typ, got, c.want)
		}
	}
}

// TestVectorsHoldWhatWasPut applies random operations to vectors and to plain slices alike.
func TestVectorsHoldWhatWasPut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for range 1500 {
		k := pick(r, kinds...)
		var vectors []*Vector
		var models [][]Value
		for range 3 {
			v, model := randomVector(r, k)
			vectors, models = append(vectors, v), append(models, model)
		}
		for range 8 {
			a, b := r.IntN(len(vectors)), r.IntN(len(vectors))
			v, model := derive(r, vectors[a], vectors[b], models[a], models[b])
			vectors, models = append(vectors, v), append(models, model)
		}
		for i, v := range vectors {
			if v.Len() != len(models[i]) || v.Bytes() <= 0 {
				t.Fatalf("%+v should hold %v", v, models[i])
			}
			for row, want := range models[i] {
				if !Identical(v.Get(row), want) {
					t.Fatalf("%+v should hold %v", v, models[i])
				}
			}
		}
	}
}

func randomVector(r *rand.Rand, k Kind) (*Vector, []Value) {
	pool := []Value{random(r, k), {}, random(r, k)}
	v, model := NewVector(k, r.IntN(9)), make([]Value, r.IntN(9))
	pool = pool[r.IntN(2):][:1+r.IntN(2)]
	for i := range model {
		model[i] = pick(r, pool...)
		v.Append(model[i])
	}
	if len(pool) == 1 {
		v = pick(r, v, Repeat(k, pool[0], len(model)))
	}
	return v, model
}

func derive(r *rand.Rand, a, b *Vector, aModel, bModel []Value) (*Vector, []Value) {
	both := append(append([]Value{}, aModel...), bModel...)
	switch r.IntN(5) {
	case 0:
		return a.Compact(), aModel
	case 1:
		return Concat([]*Batch{{N: len(aModel), Cols: []*Vector{a}}, {N: len(bModel), Cols: []*Vector{b}}}).Cols[0], both
	case 2:
		to := r.IntN(len(aModel) + 1)
		from := r.IntN(to + 1)
		return a.Slice(from, to), aModel[from:to]
	case 3:
		grown := a.Slice(0, len(aModel))
		grown.AppendVector(b)
		return grown, both
	}
	sel := make([]int32, r.IntN(9))
	model := make([]Value, len(sel))
	for i := range sel {
		if sel[i] = r.Int32N(int32(len(aModel))+1) - 1; sel[i] >= 0 {
			model[i] = aModel[sel[i]]
		}
	}
	return a.Gather(sel), model
}

func TestNarrow(t *testing.T) {
	const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
	unsigned := Type{Kind: Decimal, Unsigned: true}
	for _, c := range []struct {
		from Kind
		text string
		to   Type
		want string // empty if there is no such value
	}{
		{Decimal, "7.000000000000000000000000", Int4Type, "7"},
		{Decimal, "7.5", Int4Type, ""},
		{Decimal, "NaN", Int8Type, ""},
		{Decimal, "-9223372036854775808.0", Int8Type, "-9223372036854775808"},
		{Decimal, "18446744073709551615.0", unsigned, "18446744073709551615"},
		{Decimal, "18446744073709551616", unsigned, ""},
		{Int, "-1", unsigned, ""},
		{Int, "2147483648", Int4Type, ""},
		{Int, "1", BoolType, "true"},
		{Int, "2", BoolType, ""},
		{Float, "1e10", Int8Type, "10000000000"},
		{Float, "0.7", Type{Kind: Float, Size: 4}, ""},
		{Text, id, Type{Kind: UUID}, id},
		{Text, "A" + id[1:], Type{Kind: UUID}, ""},
		{Text, "a ", Type{Kind: Text, Padded: true}, ""},
		{TimestampTZ, "1960-01-01", Type{Kind: Date}, "1960-01-01"},
		{Timestamp, "1960-01-01 00:00:01", Type{Kind: Date}, ""},
		{Timestamp, "infinity", Type{Kind: Date}, "infinity"},
	} {
		v, err := Parse(Type{Kind: c.from}, c.text)
		got, ok := Narrow(v, c.to)
		if err != nil || ok != (c.want != "") || ok && (got.String() != c.want || got.Kind != c.to.Kind) {
			t.Errorf("%s as %s: %s, %t, %v", c.text, c.to, got, ok, err)
		}
	}
}

func TestToDriver(t *testing.T) {
	for _, c := range []struct {
		typ  Type
		text string
		want driver.Value
	}{
		{DecimalType, "-0.050", []byte("-0.050")},
		{Type{Kind: Decimal, Unsigned: true}, "7", int64(7)},
		{Type{Kind: Decimal, Unsigned: true}, "18446744073709551615", []byte("18446744073709551615")},
		{Type{Kind: Float, Size: 4}, "0.7", 0.7},
		{Type{Kind: Text, Padded: true, Length: 3}, "é", "é  "},
		{BytesType, "", []byte{}},
		{TimestampTZType, "2024-03-01 12:00+02", time.Date(2024, 3, 1, 10, 0, 0, 0, time.UTC)},
		{Type{Kind: Date}, "-infinity", []byte("-infinity")},
		{Type{Kind: Time}, "10:00", time.Date(0, 1, 1, 10, 0, 0, 0, time.UTC)},
		{Type{Kind: Time}, "-30:00", []byte("-30:00:00")},
	} {
		v, err := Parse(c.typ, c.text)
		if got := ToDriver(c.typ, Repeat(v.Kind, v, 1), 0); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q as %s is delivered as %#v, %v", c.text, c.typ, got, err)
		}
	}
}
