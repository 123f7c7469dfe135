package snapshots

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"sync/atomic"

	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/value"
)

// directory is what lookups need of one summarized column of a whole table.
type directory struct {
	summaries []*columnar.Summary
	// first holds each chunk's first row, and then the number of rows.
	first []int
	// rising orders the chunks by their greatest value. falling orders them, backward, by their
	// least. Both are nil if a chunk has only NULLs.
	rising, falling []int32
	// ascending is set when no chunk has a value below one of the chunk before.
	ascending bool
	// sifted counts the rows of the chunks that lookups have had to read.
	sifted atomic.Int64
}

func (r *reader) whole(column int, what part) piece {
	return piece{strconv.FormatInt(r.snapshot, 10) + "/" + r.stored.Schema + "\x00" + r.stored.Name, column, what}
}

func (r *reader) directory(column int) (*directory, error) {
	name := r.whole(column, directoryPart)
	if known, ok := r.shelf.cache.get(name); ok {
		return known.directory, nil
	}
	d, bytes := &directory{first: []int{0}}, 0
	for i, c := range r.stored.Chunks {
		s, err := r.piece(c, column, summaryPart)
		if err != nil {
			return nil, err
		}
		d.summaries, d.first, bytes = append(d.summaries, s.summary), append(d.first, d.first[i]+c.Rows), bytes+s.bytes
	}
	if !slices.ContainsFunc(d.summaries, func(s *columnar.Summary) bool { return s.Least().IsNull() }) {
		d.rising, d.falling = d.ordered((*columnar.Summary).Greatest, +1), d.ordered((*columnar.Summary).Least, -1)
		d.ascending = true
		for i := 1; i < len(d.summaries); i++ {
			d.ascending = d.ascending && value.Compare(d.summaries[i-1].Greatest(), d.summaries[i].Least()) <= 0
		}
	}
	r.shelf.cache.put(name, decoded{directory: d, bytes: bytes})
	return d, nil
}

func (d *directory) ordered(end func(*columnar.Summary) value.Value, direction int) []int32 {
	chunks := allOf(len(d.summaries))
	slices.SortFunc(chunks, func(a, b int32) int { return direction * value.Compare(end(d.summaries[a]), end(d.summaries[b])) })
	return chunks
}

func allOf(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// narrow cuts off the chunks that lie before or after a sieve's range, where their
// order tells.
func (d *directory) narrow(chunks []int32, v *sieve) []int32 {
	if d.ascending && !v.high.IsNull() {
		chunks = chunks[:sort.Search(len(chunks), func(i int) bool { return value.Compare(d.summaries[chunks[i]].Least(), v.high) > 0 })]
	}
	if d.ascending && !v.low.IsNull() {
		chunks = chunks[sort.Search(len(chunks), func(i int) bool { return value.Compare(d.summaries[chunks[i]].Greatest(), v.low) >= 0 }):]
	}
	return chunks
}

// leading returns a sieve for the first count rows in a column's order. It ends at a value up to
// which whole chunks hold that many rows.
func (d *directory) leading(column int, count int64, desc bool) sieve {
	v := sieve{column: column}
	chunks, end, bound := d.rising, (*columnar.Summary).Greatest, &v.high
	if desc {
		chunks, end, bound = d.falling, (*columnar.Summary).Least, &v.low
	}
	for _, c := range chunks {
		if count -= int64(d.first[c+1] - d.first[c]); count <= 0 {
			*bound = end(d.summaries[c])
			break
		}
	}
	return v
}

// places returns a column's Places, or nil if they are not worth making yet. They are once lookups
// without them have read as many rows as making them does, provided that they fit the cache.
func (r *reader) places(d *directory, column int) (*columnar.Places, error) {
	name, rows := r.whole(column, placesPart), d.first[len(d.summaries)]
	if known, ok := r.shelf.cache.get(name); ok {
		return known.places, nil
	}
	bytes, sifted := rows*columnar.PlacesBytes, d.sifted.Load()
	if sifted <= int64(rows) || rows > math.MaxInt32 || int64(bytes) > r.shelf.cache.room/8 || !d.sifted.CompareAndSwap(sifted, 0) {
		return nil, nil
	}
	vectors := make([]*value.Vector, len(r.stored.Chunks))
	for i, c := range r.stored.Chunks {
		v, err := r.piece(c, column, vectorPart)
		if err != nil {
			return nil, err
		}
		vectors[i] = v.vector
	}
	places := columnar.NewPlaces(vectors, rows)
	r.shelf.cache.put(name, decoded{places: places, bytes: bytes})
	return places, nil
}

// find lists the rows that may pass a sieve of probes, unless they are so many that reading whole
// chunks is faster.
func (r *reader) find(d *directory, v *sieve) (rows []int32, found bool, err error) {
	places, err := r.places(d, v.column)
	if places == nil {
		return nil, false, err
	}
	most := d.first[len(d.summaries)] / pickedShare
	for i := range v.probes {
		more := places.Rows(&v.probes[i])
		if len(rows)+len(more) > most {
			return nil, false, nil
		}
		rows = append(rows, more...)
	}
	slices.Sort(rows)
	return slices.Compact(rows), true, nil
}

// gather reads some rows, which are given in order.
func (r *reader) gather(d *directory, rows []int32) (*value.Batch, error) {
	out := &value.Batch{N: len(rows), Cols: make([]*value.Vector, len(r.columns))}
	for i, column := range r.columns {
		out.Cols[i] = value.NewVector(r.table.Columns[column].Type.Kind, len(rows))
	}
	for len(rows) > 0 {
		next, _ := slices.BinarySearch(d.first, int(rows[0])+1)
		n, _ := slices.BinarySearch(rows, int32(d.first[next]))
		for i, column := range r.columns {
			v, err := r.piece(r.stored.Chunks[next-1], column, vectorPart)
			if err != nil {
				return nil, err
			}
			for _, row := range rows[:n] {
				out.Cols[i].Append(v.vector.Get(int(row) - d.first[next-1]))
			}
		}
		rows = rows[n:]
	}
	return out, nil
}
