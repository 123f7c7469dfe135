package sqlitetrigger

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/capture/trigger"
)

// place is a position taken apart. A restored file gives out the same ids again, so a place has a
// witness: the start of the first width values in its row of the log. A position that an earlier
// release stored has no witness, and a width of 0.
type place struct {
	identity string
	id       int64
	width    int
	witness  string
	// schemaVersion counts the file's DDL.
	schemaVersion string
}

// widestWitness keeps the fences of wide tables short.
const widestWitness = 16

// witnessWidth returns a number of columns that the log is sure to have.
func witnessWidth(watches []*capture.Watch) (width int) {
	for _, w := range watches {
		width = max(width, len(w.Table.Columns))
	}
	return min(width, widestWitness)
}

func witnessSQL(width int) string {
	if width == 0 {
		return "''"
	}
	sql := "tag || op"
	for _, column := range imageColumns(width) {
		sql += " || ',' || hex(substr(" + column + ", 1, 32))"
	}
	return sql
}

func (p place) position() capture.Position {
	return capture.Position(fmt.Sprintf("%s/%d/%s/%s", trigger.CountedPosition(p.identity, p.id), p.width, p.witness, p.schemaVersion))
}

func placeOf(position capture.Position) (p place) {
	counted, rest, _ := strings.Cut(string(position), "/")
	p.identity, p.id = trigger.ParseCounted(capture.Position(counted))
	width, rest, _ := strings.Cut(rest, "/")
	witness, schema, _ := strings.Cut(rest, "/")
	p.schemaVersion = schema
	if n, err := strconv.Atoi(width); err == nil && n > 0 && n <= widestWitness {
		p.width, p.witness = n, witness
	}
	return p
}

// SameSchema implements capture.SchemaVersioner. Triggers that are dropped and created again leave
// no trace but the schema's version.
func (*changeLog) SameSchema(from, to capture.Position) bool {
	return placeOf(from).schemaVersion == placeOf(to).schemaVersion
}
