package columnar

import (
	"encoding/hex"
	"errors"
	"slices"
	"testing"

	"github.com/mediator/mediator/internal/value"
)

var samples = []struct {
	kind  value.Kind
	texts []string
}{
	{value.Int, []string{"-9223372036854775808", "9223372036854775807", "NULL", "0"}},
	{value.Bool, []string{"NULL", "t", "f"}},
	{value.Float, []string{"NaN", "-0", "-Infinity", "5e-324", "NULL"}},
	{value.Decimal, []string{"1.50", "NULL", "-7.00"}},
	{value.Decimal, []string{"1.0", "1.00", "NaN", "-Infinity", "NULL", "100000000000000000000.01", "0.000000000000000000000000000010", "18446744073709551615"}},
	{value.Text, []string{"", "é", "NULL", "long enough"}},
	{value.Text, slices.Repeat([]string{"a", "NULL", "b"}, 20)},
	{value.Text, []string{"NULL", "NULL"}},
	{value.Bytes, []string{`\x00ff`, `\x`}},
	{value.TimestampTZ, []string{"infinity", "0044-03-15 12:00:00+00 BC"}},
	{value.Interval, []string{"1 mon -2 days 00:00:00.000003", "NULL"}},
	{value.UUID, nil},
}

func vectorOf(t testing.TB, kind value.Kind, texts ...string) *value.Vector {
	v := value.NewVector(kind, 0)
	for _, text := range texts {
		x, err := value.Parse(value.Type{Kind: kind, Size: 8}, text)
		if text == "NULL" {
			x = value.Value{}
		} else if err != nil {
			t.Fatal(err)
		}
		v.Append(x)
	}
	return v
}

func TestValuesSurviveAndAreAdmitted(t *testing.T) {
	for _, s := range samples {
		v := vectorOf(t, s.kind, s.texts...)
		got, err := Decode(Encode(v), s.kind)
		if err != nil || got[0].Len() != v.Len() {
			t.Fatalf("%q: error %v", s.texts, err)
		}
		summary, err := DecodeSummary(Summarize(v), s.kind)
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range s.texts {
			if x := got[0].Get(i); !value.Identical(x, v.Get(i)) || !x.IsNull() && x.String() != v.Get(i).String() {
				t.Errorf("%s came back as %s", text, x)
			}
			if p := NewProbe(v.Get(i)); !v.IsNull(i) && !summary.Admits(&p) {
				t.Errorf("%s is not admitted", text)
			}
		}
	}
}

func TestSummaryRulesOutMostAbsentValues(t *testing.T) {
	v := value.NewVector(value.Decimal, 0)
	for i := range int64(value.BatchRows) {
		v.AppendDecimal(20*i, 1)
	}
	s, err := DecodeSummary(Summarize(v), value.Decimal)
	if err != nil {
		t.Fatal(err)
	}
	var odd int
	for i := range int64(2 * value.BatchRows) {
		if p := NewProbe(value.OfDecimal(i, 0)); s.Admits(&p) {
			odd += int(i % 2)
		} else if i%2 == 0 {
			t.Fatalf("%d is not found at another scale", i)
		}
	}
	if odd > value.BatchRows/100 {
		t.Errorf("%d absent values are admitted", odd)
	}
}

// Stores hold these very bytes, so they must never change.
func TestFormatIsFixed(t *testing.T) {
	ints, texts := vectorOf(t, value.Int, "7", "NULL", "5"), vectorOf(t, value.Text, "ab", "c")
	got := []string{hex.EncodeToString(Encode(ints, texts)), hex.EncodeToString(Summarize(ints)), hex.EncodeToString(Summarize(texts))}
	if want := []string{
		"03010101000e0d0a020003020161626392ef1fc2", "020001000a042003102200042252d0e829b4", "02000302016162631300048080288221a51dbd8b",
	}; !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range samples {
		record := Encode(vectorOf(f, s.kind, s.texts...))
		f.Add(record[:len(record)-4], uint8(s.kind))
	}
	f.Fuzz(func(t *testing.T, body []byte, k uint8) {
		kind, record := value.Kind(k%uint8(value.Opaque)+1), seal(body)
		if vectors, err := Decode(record, kind); err == nil {
			for i := range vectors[0].Len() {
				vectors[0].Get(i)
			}
		}
		record[len(record)/2] ^= 1
		if _, err := Decode(record, kind); !errors.Is(err, ErrDamaged) {
			t.Errorf("a flipped bit gives error %v", err)
		}
	})
}

func TestPlacesHoldEveryRowOfAValueAndFewOthers(t *testing.T) {
	const rows, distinct = 3000, 1000
	vectors := []*value.Vector{value.NewVector(value.Int, 0), value.NewVector(value.Int, 0)}
	for row := range int64(rows) {
		vectors[2*row/rows].AppendInt(row % distinct)
	}
	places, listed := NewPlaces(vectors, rows), 0
	for n := range int32(distinct) {
		probe := NewProbe(value.OfInt(int64(n)))
		got := places.Rows(&probe)
		listed += len(got)
		if !slices.IsSorted(got) || !slices.Contains(got, n) || !slices.Contains(got, n+distinct) || !slices.Contains(got, n+2*distinct) {
			t.Fatalf("%d is placed in rows %v", n, got)
		}
	}
	if listed > 2*rows {
		t.Errorf("%d rows are listed for %d", listed, rows)
	}
}
