package keytable

import (
	"errors"
	"math"
	"slices"

	"github.com/mediator/mediator/internal/exec/storage"
	"github.com/mediator/mediator/internal/value"
)

// Every kind but strings is turned into integers. Those below firstPlain are reserved for
// the values that no integer can hold. The least of them, unseen, is never given out, and
// so stands for any such value that was not added.
const (
	unseen     = math.MinInt64
	firstPlain = unseen + 1<<32
)

// entriesPerRow is how many times cheaper it is to clear the id of a dictionary's entry
// than to hash a string. Ids are kept for a dictionary once it has at most so many entries
// for each row read.
const entriesPerRow = 16

var errMixedKinds = errors.New("invalid plan: keys of different types are compared")

// columnTable gives ids to the values of one column. Strings have a map; all
// other kinds are turned into integers that are equal when the values are.
type columnTable struct {
	numbering
	kind  value.Kind
	scale int32 // at which decimals are integers

	// strs holds the ids of strings. For other kinds, it numbers the encoded values that
	// no integer can hold. Either number is stored plus one.
	strs map[string]int32
	dict dictionaryIDs
	ints []int64
	buf  []byte
}

// dictionaryIDs remembers the ids of the latest dictionary's entries.
type dictionaryIDs struct {
	entries []string
	rows    int     // read with these entries so far
	ids     []int32 // plus two; 0 until looked up
}

func (t *columnTable) number(v *value.Vector, ids []int32, add bool) error {
	if t.kind == value.Null {
		t.kind, t.scale = v.Kind, v.Scale
	}
	switch {
	case v.Kind == value.Null:
		for i := range ids {
			ids[i] = t.nullID(add)
		}
	case v.Kind != t.kind:
		return errMixedKinds
	case v.Kind.InStrs():
		t.numberStrings(v, ids, add)
	default:
		t.numberInts(t.asInts(v, len(ids), add), v.Nulls, ids, add)
	}
	return nil
}

func (t *columnTable) numberStrings(v *value.Vector, ids []int32, add bool) {
	if t.strs == nil && add {
		t.strs = make(map[string]int32, min(len(v.Strs), len(ids), value.BatchRows))
	}
	known, nulls := t.dict.use(v), v.Nulls
	if known == nil {
		for i := range ids {
			if nulls != nil && nulls[i] {
				ids[i] = t.nullID(add)
			} else {
				ids[i] = t.stringID(v.Str(i), add)
			}
		}
		return
	}
	for i, code := range v.Codes[:len(ids)] {
		if nulls != nil && nulls[i] {
			ids[i] = t.nullID(add)
			continue
		}
		if known[code] == 0 {
			known[code] = t.stringID(v.Strs[code], add) + 2
		}
		ids[i] = known[code] - 2
	}
}

func (t *columnTable) stringID(s string, add bool) int32 {
	id := t.strs[s]
	if id == 0 && add {
		t.count++
		id = t.count
		t.strs[s] = id
	}
	return id - 1
}

// use returns the ids for v's dictionary, or nil when it has none, or one too
// large for the rows that have come with it.
func (d *dictionaryIDs) use(v *value.Vector) []int32 {
	if v.Codes == nil || len(v.Strs) == 0 {
		return nil
	}
	if len(d.entries) != len(v.Strs) || &d.entries[0] != &v.Strs[0] {
		*d = dictionaryIDs{entries: v.Strs, ids: d.ids[:0]}
	}
	if d.rows += len(v.Codes); d.rows < len(v.Strs)/entriesPerRow {
		return nil
	}
	d.ids = storage.Extended(d.ids, len(v.Strs))
	return d.ids
}

func (t *columnTable) asInts(v *value.Vector, n int, add bool) []int64 {
	if v.Kind.InInts() || storage.HoldsInts(v) && v.Scale == t.scale && !slices.ContainsFunc(v.Ints, isReserved) {
		return v.Ints
	}
	t.ints = storage.Resized(t.ints, n)
	for i := range t.ints {
		switch {
		case v.Kind == value.Float:
			t.ints[i] = storage.FloatOrder(v.Floats[i])
		case !v.IsNull(i):
			t.ints[i] = t.asInt(v, i, add)
		}
	}
	return t.ints
}

func isReserved(n int64) bool { return n < firstPlain }

func (t *columnTable) asInt(v *value.Vector, i int, add bool) int64 {
	if v.Kind == value.Decimal {
		if n, ok := storage.UnscaledAt(v, i, t.scale); ok && !isReserved(n) {
			return n
		}
	}
	t.buf = v.AppendKey(t.buf[:0], i)
	ordinal := t.strs[string(t.buf)]
	if ordinal == 0 && add {
		if t.strs == nil {
			t.strs = map[string]int32{}
		}
		ordinal = int32(len(t.strs) + 1)
		t.strs[string(t.buf)] = ordinal
	}
	return unseen + int64(ordinal)
}
