package zone

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

const system = "SYSTEM"

// Setting is what a server says of a session's zone. The store keeps it as JSON.
type Setting struct {
	Text string `json:"text"`
	// Changes are those of MySQL's zone SYSTEM, in order. The first may change nothing.
	Changes []Change `json:"changes,omitempty"`
}

// Zone reads the setting of a server of the dialect.
func (s Setting) Zone(d syntax.Dialect) *Zone {
	if len(s.Changes) == 0 {
		return OfSetting(d, s.Text)
	}
	first := s.Changes[0].Before
	changes := slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return c.Before == c.After })
	if len(changes) == 0 {
		return OfSetting(syntax.MySQL, OffsetText(first, false))
	}
	file := zoneFile(first, changes, "")
	name := fmt.Sprintf("SYSTEM (%08x)", crc32.ChecksumIEEE(file))
	location, err := time.LoadLocationFromTZData(system, file)
	if err != nil {
		return Unknown(name, fmt.Errorf("the time zone SYSTEM is not supported: %w; set mediator.timezone", err))
	}
	return &Zone{name: name, location: location, postgres: system, mysql: system, dialect: syntax.MySQL}
}

// zoneFile writes the format of RFC 8536, the only way to give package time a
// zone of our own. The POSIX rule, if any, holds after the last change.
func zoneFile(first int64, changes []Change, rule string) []byte {
	// Package time takes the first offset for early times only if no change leads to it.
	offsets := []int64{first}
	var times, kinds []byte
	for _, c := range changes {
		if !slices.Contains(offsets[1:], c.After) {
			offsets = append(offsets, c.After)
		}
		times = binary.BigEndian.AppendUint64(times, uint64(c.At/value.Second))
		kinds = append(kinds, byte(1+slices.Index(offsets[1:], c.After)))
	}
	header := func(counts ...int) []byte {
		out := append([]byte("TZif2"), make([]byte, 15+3*4)...)
		for _, n := range counts {
			out = binary.BigEndian.AppendUint32(out, uint32(n))
		}
		return out
	}
	file := slices.Concat(header(0, 0, 0), header(len(changes), len(offsets), 1), times, kinds)
	for _, offset := range offsets {
		file = append(binary.BigEndian.AppendUint32(file, uint32(offset/value.Second)), 0, 0)
	}
	return append(file, "\x00\n"+rule+"\n"...)
}
