package value

import (
	"slices"
	"strings"
)

// Gather makes a vector of the values at sel. A negative index gives NULL.
// Strings are not copied: the result has v's as its dictionary.
func (v *Vector) Gather(sel []int32) *Vector {
	out := &Vector{Kind: v.Kind, Scale: v.Scale, Nulls: v.gatherNulls(sel)}
	switch s := storages[v.Kind]; {
	case v.Bigs != nil:
		out.Bigs = gather(v.Bigs, sel)
	case s == inInts || s == inDecimals:
		out.Ints = gather(v.Ints, sel)
	case s == inFloats:
		out.Floats = gather(v.Floats, sel)
	case s == inSpans:
		out.Spans = gather(v.Spans, sel)
	case s == inStrs && len(v.Strs) == 0:
		out.Strs = make([]string, len(sel))
	case v.Codes != nil:
		out.Strs, out.Codes = slices.Clip(v.Strs), gather(v.Codes, sel)
	case s == inStrs:
		out.Strs, out.Codes = slices.Clip(v.Strs), make([]int32, len(sel))
		for i, at := range sel {
			out.Codes[i] = max(at, 0)
		}
	}
	return out
}

func gather[T any](from []T, sel []int32) []T {
	out := make([]T, len(sel))
	for i, at := range sel {
		if at >= 0 {
			out[i] = from[at]
		}
	}
	return out
}

func (v *Vector) gatherNulls(sel []int32) []bool {
	for first, at := range sel {
		if at >= 0 && !v.IsNull(int(at)) {
			continue
		}
		nulls := make([]bool, len(sel))
		for i := first; i < len(sel); i++ {
			nulls[i] = sel[i] < 0 || v.IsNull(int(sel[i]))
		}
		return nulls
	}
	return nil
}

// Slice returns the values in the range [from, to). It shares v's storage.
func (v *Vector) Slice(from, to int) *Vector {
	out := &Vector{
		Kind: v.Kind, Scale: v.Scale, Nulls: part(v.Nulls, from, to),
		Ints: part(v.Ints, from, to), Floats: part(v.Floats, from, to),
		Bigs: part(v.Bigs, from, to), Spans: part(v.Spans, from, to),
	}
	if !slices.Contains(out.Nulls, true) {
		out.Nulls = nil
	}
	if v.Codes != nil {
		out.Strs, out.Codes = slices.Clip(v.Strs), part(v.Codes, from, to)
	} else {
		out.Strs = part(v.Strs, from, to)
	}
	return out
}

// part returns s[from:to] without spare capacity, so that appending to it never writes
// into s.
func part[T any](s []T, from, to int) []T {
	if s == nil {
		return nil
	}
	return s[from:to:to]
}

// Compact copies v into the least memory, for a vector that is to be kept. It
// shares nothing with v, and repetitive text gets a dictionary.
func (v *Vector) Compact() *Vector {
	n := v.Len()
	if !v.Kind.InStrs() {
		out := NewVector(v.Kind, n)
		out.AppendVector(v)
		return out
	}
	out := &Vector{Kind: v.Kind, Nulls: slices.Clone(v.Nulls)}
	if out.Strs, out.Codes = v.dictionary(); out.Codes == nil {
		out.Strs = make([]string, n)
		for i := range n {
			if !v.IsNull(i) {
				out.Strs[i] = v.Str(i)
			}
		}
	}
	pack(out.Strs)
	return out
}

// dictionary returns v's strings as a dictionary with codes, or nil if over half of them
// are distinct.
func (v *Vector) dictionary() (entries []string, codes []int32) {
	n := v.Len()
	seen := map[string]int32{}
	codes = make([]int32, n)
	for i := range n {
		if v.IsNull(i) {
			continue
		}
		s := v.Str(i)
		code, ok := seen[s]
		if !ok {
			if len(entries) >= n/2 {
				return nil, nil
			}
			code = int32(len(entries))
			seen[s], entries = code, append(entries, s)
		}
		codes[i] = code
	}
	if entries == nil {
		entries = []string{""}
	}
	return slices.Clip(entries), codes
}

// pack moves strings into one allocation, releasing any buffers they were cut from.
func pack(strs []string) {
	all := strings.Join(strs, "")
	if len(strs) == 1 {
		all = strings.Clone(all)
	}
	for i, s := range strs {
		strs[i], all = all[:len(s)], all[len(s):]
	}
}
