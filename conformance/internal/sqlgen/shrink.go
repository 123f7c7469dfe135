package sqlgen

import (
	"iter"
	"slices"
)

// Shrink returns a shorter query for which fails still holds. It asks at most
// attempts times.
func (q Query) Shrink(attempts int, fails func(Query) bool) Query {
	tried := map[string]bool{}
	for shrunk := true; shrunk; {
		shrunk = false
		for edited := range q.tape.simpler() {
			next := q.schema.query(dice{replay: edited, record: &tape{}})
			if len(next.SQL) >= len(q.SQL) || tried[next.SQL] {
				continue
			}
			tried[next.SQL] = true
			if len(tried) > attempts {
				return q
			}
			if shrunk = fails(next); shrunk {
				q = next
				break
			}
		}
	}
	return q
}

// simpler yields copies of t with one edit each, the boldest first.
func (t *tape) simpler() iter.Seq[*tape] {
	return func(yield func(*tape) bool) {
		for depth := range t.height() {
			for _, edited := range t.editsAt(depth) {
				if !yield(edited) {
					return
				}
			}
		}
	}
}

func (t *tape) height() int {
	return 1 + slices.Max(append(each(t.parts, (*tape).height), 0))
}

// editsAt empties a part, puts a part of it in its place, or zeroes a choice.
func (t *tape) editsAt(depth int) (edits []*tape) {
	if depth > 0 {
		for i, p := range t.parts {
			for _, edited := range p.editsAt(depth - 1) {
				parts := slices.Clone(t.parts)
				parts[i] = edited
				edits = append(edits, &tape{t.label, t.draws, parts})
			}
		}
		return edits
	}
	edits = append([]*tape{{label: t.label}}, t.within(t.label)...)
	for i, drawn := range t.draws {
		if drawn != 0 {
			draws := slices.Clone(t.draws)
			draws[i] = 0
			edits = append(edits, &tape{t.label, draws, t.parts})
		}
	}
	return edits
}

// within lists the parts with a label, at any depth below t.
func (t *tape) within(label string) (found []*tape) {
	for _, p := range t.parts {
		if p.label == label {
			found = append(found, p)
		}
		found = append(found, p.within(label)...)
	}
	return found
}
