package jsondoc

import "slices"

// The edits of this file are MariaDB's. They keep the order of keys, and find the first of
// several equal ones. Their paths must be IsPlain.

// IsPlain reports whether p has neither a wildcard nor an index from the end.
func (p Path) IsPlain() bool {
	return !slices.ContainsFunc(p, func(s step) bool { return s.everything || s.index < 0 })
}

// keyIn is the position of s's key in pairs, or -1.
func (s step) keyIn(pairs []Doc) int {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].is(s.key) {
			return i
		}
	}
	return -1
}

// Changed is d with what change makes of the first value at p. It reports false if there is none.
func (p Path) Changed(d Doc, change func(Doc) Doc) (_ Doc, found bool) {
	if len(p) == 0 {
		return change(d), true
	}
	s, items, pairs := p[0], d.Items(), d.pairs()
	switch {
	case s.inArray && s.index < int64(len(items)):
		items[s.index], found = p[1:].Changed(items[s.index], change)
		return ArrayOf(items), found
	case s.inArray && s.index == 0 && d.Kind() != Array:
		return p[1:].Changed(d, change)
	}
	for i := 0; i < len(pairs) && !s.inArray; i += 2 {
		if !pairs[i].is(s.key) {
			continue
		}
		if pairs[i+1], found = p[1:].Changed(pairs[i+1], change); found {
			return ObjectOf(pairs, ": "), true
		}
	}
	return d, false
}

// Put is d with v at p. It replaces a value that is there, or inserts one that is not, or both.
func (p Path) Put(d, v Doc, replace, insert bool) Doc {
	split := max(len(p)-1, 0)
	last := p[split:]
	d, _ = p[:split].Changed(d, func(parent Doc) Doc {
		switch replaced, found := last.Changed(parent, func(Doc) Doc { return v }); {
		case found && replace:
			return replaced
		case found || !insert:
		case last[0].inArray:
			return parent.Appended(v)
		case parent.Kind() == Object:
			return ObjectOf(append(parent.pairs(), `"`+Doc(last[0].key)+`"`, v), ": ")
		}
		return parent
	})
	return d
}

// Appended is the array d with v at its end. Anything else is first made an array of one.
func (d Doc) Appended(v Doc) Doc { return ArrayOf(append(d.asItems(), v)) }

// Removed is d without the value at p, which must have a step.
func (p Path) Removed(d Doc) Doc {
	last := p[len(p)-1]
	d, _ = p[:len(p)-1].Changed(d, func(parent Doc) Doc {
		items, pairs := parent.Items(), parent.pairs()
		switch at := last.keyIn(pairs); {
		case !last.inArray && at >= 0:
			return ObjectOf(slices.Delete(pairs, at, at+2), ": ")
		case last.inArray && last.index < int64(len(items)):
			return ArrayOf(slices.Delete(items, int(last.index), int(last.index)+1))
		}
		return parent
	})
	return d
}

// HasOddKeys reports whether d, or an object among its values, has a key twice or one that is no text.
func (d Doc) HasOddKeys() bool {
	seen := map[string]bool{}
	for key, field := range d.Fields() {
		name, err := key.Text()
		if err != nil || seen[name] || field.HasOddKeys() {
			return true
		}
		seen[name] = true
	}
	return false
}

// mergedObjects is an object with the keys of d, and then the others of other. both makes
// the value of a key of other, given what d has there. A missing result drops the key.
func mergedObjects(d, other Doc, both func(own, others Doc) Doc) Doc {
	pairs, places := d.pairs(), map[string]int{}
	for i := 0; i < len(pairs); i += 2 {
		name, _ := pairs[i].Text() // HasOddKeys has read the keys.
		places[name] = i + 1
	}
	for key, field := range other.Fields() {
		name, _ := key.Text()
		if at, ok := places[name]; ok {
			pairs[at] = both(pairs[at], field)
		} else {
			pairs = append(pairs, key, both("", field))
		}
	}
	var kept []Doc
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			kept = append(kept, pair...)
		}
	}
	return ObjectOf(kept, ": ")
}

// Patched is JSON_MERGE_PATCH. Neither document may have odd keys.
func (d Doc) Patched(patch Doc) Doc {
	if patch.Kind() != Object {
		return patch
	}
	return mergedObjects(d, patch, func(own, others Doc) Doc {
		if others.Kind() == Null {
			return ""
		}
		return own.Patched(others)
	})
}

// Merged is JSON_MERGE_PRESERVE. Neither document may have odd keys.
func (d Doc) Merged(other Doc) Doc {
	switch {
	case d == "":
		return other
	case d.Kind() == Object && other.Kind() == Object:
		return mergedObjects(d, other, Doc.Merged)
	}
	return ArrayOf(append(d.asItems(), other.asItems()...))
}

// IsNested reports whether d has an array or an object inside it.
func (d Doc) IsNested() bool {
	return slices.ContainsFunc(append(d.Items(), d.pairs()...), func(part Doc) bool { return !part.IsScalar() })
}

// Overlaps is JSON_OVERLAPS for documents of which at most one IsNested.
func (d Doc) Overlaps(other Doc) bool {
	same := func(a, b Doc) bool { return a.Kind() == b.Kind() && a.ContainsMySQL(b) && b.ContainsMySQL(a) }
	if d.Kind() != Object || other.Kind() != Object {
		others := other.asItems()
		return slices.ContainsFunc(d.asItems(), func(a Doc) bool {
			return slices.ContainsFunc(others, func(b Doc) bool { return same(a, b) })
		})
	}
	for key, field := range d.Fields() {
		name, _ := key.Text() // A key that cannot be read is not found.
		if found := (step{key: name}).follow(other, false); found != nil && same(field, found[0]) {
			return true
		}
	}
	return false
}
