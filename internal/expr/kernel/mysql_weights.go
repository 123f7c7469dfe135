package kernel

import (
	"cmp"
	"compress/gzip"
	"embed"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// serverTables holds the weights and the cases of MySQL's collations. The tests read them
// from a server when they are given the flag -tables.
//
//go:embed weights/*.gz
var serverTables embed.FS

// tableLines gives the fields of each line of a table.
func tableLines(name string) ([][]string, error) {
	file, err := serverTables.Open("weights/" + name + ".gz")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(unzipped)
	var lines [][]string
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return lines, err
}

// unicodeWeights are the weights at one level of an order.
type unicodeWeights struct {
	runs []weightRun
	// contractions weigh several characters as one, and starters begin them.
	contractions map[string][]uint16
	starters     map[rune]bool
	space        rune
}

// weightRun holds the weights of the characters from first up to the next run. From each
// character to the next, the last weight grows by step.
type weightRun struct {
	first   rune
	step    uint16
	weights []uint16
}

// longestContraction is in characters.
const longestContraction = 3

// readUnicodeWeights reads a table of weights. A line with a length, a step and weights is
// a run. A line with characters and weights is a contraction.
func readUnicodeWeights(version string) (*unicodeWeights, error) {
	lines, err := tableLines("weights_" + version)
	if err != nil {
		return nil, err
	}
	u, next := &unicodeWeights{contractions: map[string][]uint16{}, starters: map[rune]bool{}}, rune(0)
	for _, fields := range lines {
		raw, err := hex.DecodeString(fields[len(fields)-1])
		if err != nil {
			return nil, err
		}
		weights := make([]uint16, len(raw)/2)
		for i := range weights {
			weights[i] = uint16(raw[2*i])<<8 | uint16(raw[2*i+1])
		}
		if len(fields) == 2 {
			starter, _ := utf8.DecodeRuneInString(fields[0])
			u.contractions[fields[0]], u.starters[starter] = weights, true
			continue
		}
		length, err := strconv.ParseInt(fields[0], 10, 32)
		if err != nil {
			return nil, fmt.Errorf("the weights of %s: %w", version, err)
		}
		u.runs = append(u.runs, weightRun{first: next, step: uint16(OneIf(fields[1] == "1")), weights: weights})
		next += rune(length)
	}
	u.space = rune(u.appendWeights(nil, ' ')[0])
	return u, nil
}

func (u *unicodeWeights) appendWeights(to []uint16, r rune) []uint16 {
	at, found := slices.BinarySearchFunc(u.runs, r, func(run weightRun, r rune) int { return cmp.Compare(run.first, r) })
	run := u.runs[at-OneIf(!found)]
	to = append(to, run.weights...)
	if run.step != 0 {
		to[len(to)-1] += uint16(r - run.first)
	}
	return to
}

// contraction finds the longest that starts s.
func (u *unicodeWeights) contraction(s string) (weights []uint16, size int) {
	for n := int64(longestContraction); n > 1; n-- {
		prefix := s[:runeOffset(s, n)]
		if weights, ok := u.contractions[prefix]; ok {
			return weights, len(prefix)
		}
	}
	return nil, 0
}

// sortKey writes each weight of s as a character, so that the result sorts as the weights
// do. A space stays a space, so that padding can be applied to the result.
func (u *unicodeWeights) sortKey(s string) string {
	weights := make([]uint16, 0, 64)
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		if u.starters[r] {
			if joint, length := u.contraction(s); length > 0 {
				weights, s = append(weights, joint...), s[length:]
				continue
			}
		}
		weights, s = u.appendWeights(weights, r), s[size:]
	}
	out := make([]byte, 0, 3*len(weights))
	for _, w := range weights {
		const surrogates = 0xd800
		r := rune(w) - u.space + ' '
		out = utf8.AppendRune(out, r+rune(0x10000*OneIf(r >= surrogates)))
	}
	return string(out)
}

// sensitiveCollation is MySQL 8's order with accents and, at the third level, case.
func sensitiveCollation(levels int) (Collation, bool) {
	var tables []*unicodeWeights
	for _, name := range []string{"0900", "0900_accents", "0900_case"}[:levels] {
		u, err := readUnicodeWeights(name)
		if err != nil {
			return Collation{}, false
		}
		tables = append(tables, u)
	}
	key := func(s string) (key string) {
		for _, u := range tables {
			key += u.sortKey(s) + "\x00"
		}
		return key
	}
	return Collation{Key: key, Alike: func(a, b rune) bool { return key(string(a)) == key(string(b)) }}, true
}

// latin1Collation has a weight for each byte.
func latin1Collation(name string) (Collation, bool) {
	u, err := readUnicodeWeights(name)
	if err != nil {
		return Collation{}, false
	}
	var weights [256]rune
	for code := range weights {
		weights[code] = rune(u.appendWeights(nil, rune(code))[0]) - u.space + ' '
	}
	return weighted(func(r rune) rune {
		if r = latin1Code(r); int(r) < len(weights) {
			return weights[r]
		}
		return r
	}, true), true
}

// unicodeCollation ignores case and accents.
func unicodeCollation(version string, padded bool) (Collation, bool) {
	u, err := readUnicodeWeights(version)
	if err != nil {
		return Collation{}, false
	}
	c := Collation{Key: u.sortKey}
	if padded {
		pad := weighted(func(r rune) rune { return r }, true).Key
		c.Key = func(s string) string { return pad(u.sortKey(s)) }
	}
	c.Alike = func(a, b rune) bool {
		// The oldest version sorts all of these as one, and yet matches them apart.
		if version == "unicode" && max(a, b) > 0xffff {
			return a == b
		}
		var x, y [8]uint16
		return slices.Equal(u.appendWeights(x[:0], a), u.appendWeights(y[:0], b))
	}
	return c, true
}
