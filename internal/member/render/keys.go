package render

import (
	"errors"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// BriefKeys is the most rows that a read may ask for by key and still count as short, for
// member.Member.Brief.
const BriefKeys = 256

// Split narrows keys to the types of the Keys columns, drops those that no row
// can match, and cuts the rest into chunks, one for each statement. No row
// comes back from two chunks.
func (read *Read) Split(keys *value.Batch) []*value.Batch {
	if keys == nil {
		return nil
	}
	if read.Correlated() && keys.N > 0 {
		return []*value.Batch{distinctRows(keys)}
	}
	if read.fitAsTheyAre(keys) {
		if chunks := cut(keys, read.target.Dialect.Rules()); len(chunks) == 1 {
			return chunks
		}
	}
	types := make([]value.Type, len(read.keys))
	for i, o := range read.keys {
		types[i] = o.Type
		if o.Traits.Has(schema.Unenforced) && o.Type.Kind == value.Int && keys.Cols[i].Kind == value.Decimal {
			types[i] = value.DecimalType // The column may hold a fraction.
		}
	}
	kept, row := value.NewBatch(types, keys.N), make([]value.Value, len(types))
	for i := range keys.N {
		if read.narrow(keys, i, types, row) {
			kept.AppendRow(row)
		}
	}
	chunks := cut(kept, read.target.Dialect.Rules())
	if len(chunks) > 1 {
		chunks = cut(distinctRows(kept), read.target.Dialect.Rules())
	}
	return chunks
}

// fitAsTheyAre reports whether the keys are integers that their column can hold. It tries the least
// and the greatest.
func (read *Read) fitAsTheyAre(keys *value.Batch) bool {
	if len(read.keys) != 1 || len(keys.Cols) != 1 || keys.N == 0 {
		return false
	}
	col := keys.Cols[0]
	if col.Kind != value.Int || read.keys[0].Type.Kind != value.Int || col.Nulls != nil {
		return false
	}
	for _, end := range []int64{slices.Min(col.Ints), slices.Max(col.Ints)} {
		v, ok := value.Narrow(value.OfInt(end), read.keys[0].Type)
		if _, held := equalTo(read.target.Dialect, &read.keys[0], v); !ok || !held {
			return false
		}
	}
	return true
}

func (read *Read) narrow(keys *value.Batch, i int, types []value.Type, row []value.Value) bool {
	for c := range row {
		v, ok := value.Narrow(keys.Cols[c].Get(i), types[c])
		if !ok {
			return false
		}
		if _, ok := equalTo(read.target.Dialect, &read.keys[c], v); !ok {
			return false
		}
		row[c] = v
	}
	return true
}

func cut(keys *value.Batch, rules Rules) []*value.Batch {
	var chunks []*value.Batch
	start, size := 0, 0
	for i := range keys.N {
		for _, col := range keys.Cols {
			size += 16
			if col.Kind.InStrs() {
				size += len(col.Str(i))
			}
		}
		if i+1 == keys.N || i+1-start == rules.ChunkKeys || rules.ChunkBytes > 0 && size >= rules.ChunkBytes {
			chunks = append(chunks, keys.Slice(start, i+1))
			start, size = i+1, 0
		}
	}
	return chunks
}

func distinctRows(keys *value.Batch) *value.Batch {
	seen := make(map[string]struct{}, keys.N)
	first := make([]int32, 0, keys.N)
	var key []byte
	for i := range keys.N {
		key = key[:0]
		for _, col := range keys.Cols {
			key = col.AppendKey(key, i)
		}
		if _, repeated := seen[string(key)]; !repeated {
			seen[string(key)] = struct{}{}
			first = append(first, int32(i))
		}
	}
	return keys.Gather(first)
}

// HasKeys reports whether a chunk from Split has all the keys of another.
func HasKeys(chunk, other *value.Batch) bool {
	return distinctRows(value.Concat([]*value.Batch{chunk, other})).N == distinctRows(chunk).N
}

// matching writes the condition that a row has one of the keys.
func (read *Read) matching(r *Renderer, keys *value.Batch) string {
	if keys == nil {
		return Always
	}
	if len(keys.Cols) != len(read.keys) || len(read.keys) == 0 {
		r.Fail(errors.New("the keys do not suit the read"))
		return Never
	}
	if read.Correlated() {
		r.outerValues = r.Dialect.Value(&r.Params, textArray(keys))
		return Always
	}
	columns := make([][]value.Value, len(read.keys))
	for c := range columns {
		columns[c] = make([]value.Value, 0, keys.N)
		for i := range keys.N {
			v, ok := keys.Cols[c].Get(i), true
			if v.Kind != value.Int || read.keys[c].Type.Kind != value.Int {
				v, ok = equalTo(r.Dialect, &read.keys[c], v)
			}
			if !ok {
				r.Fail(errors.New("the keys did not come from Split"))
				return Never
			}
			columns[c] = append(columns[c], v)
		}
	}
	return r.membership(read.keys, columns)
}

// Correlated reports whether the read's keys are the outer values of a subquery. It cannot do without them.
func (read *Read) Correlated() bool { return read.sel.From[0].Table.IsCorrelated() }

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// textArray writes a column of keys as one of PostgreSQL's arrays.
func textArray(keys *value.Batch) value.Value {
	elements := make([]string, keys.N)
	for i := range elements {
		elements[i] = `"` + elementEscapes.Replace(keys.Cols[0].Str(i)) + `"`
	}
	return value.OfText("{" + strings.Join(elements, ",") + "}")
}
