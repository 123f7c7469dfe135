package snapshots

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// piece is a part of one column of a chunk, or of a whole table.
type piece struct {
	owner  string
	column int
	part   part
}

type part uint8

// A chunk's vector and summary are stored. A table's directory and places are made from them.
const (
	vectorPart part = iota
	summaryPart
	directoryPart
	placesPart
)

func (p piece) record() string {
	name := chunkRecords + p.owner + "/" + strconv.Itoa(p.column)
	if p.part == summaryPart {
		name += "s"
	}
	return name
}

type decoded struct {
	vector    *value.Vector
	summary   *columnar.Summary
	directory *directory
	places    *columnar.Places
	bytes     int
}

// cache keeps decoded pieces, in at most room bytes.
type cache struct {
	pieces *memory.Cache[piece, decoded]
	room   int64
}

func newCache(budget *memory.Budget, room int64) cache {
	return cache{memory.NewCache[piece, decoded](budget, "the snapshot cache", math.MaxInt, int(min(room, math.MaxInt))), room}
}

func (c *cache) get(p piece) (decoded, bool) {
	d, fresh, known := c.pieces.Get(p)
	if known && !fresh {
		c.put(p, d)
	}
	return d, known
}

func (c *cache) put(p piece, d decoded) { c.pieces.Put(p, d, d.bytes) }

// read returns a piece of a chunk, through the cache.
func (s *shelf) read(ctx context.Context, p piece, c chunk, kind value.Kind) (decoded, error) {
	d, ok := s.cache.get(p)
	if ok {
		return d, nil
	}
	record, err := s.records.Get(ctx, p.record())
	switch {
	case err != nil:
		return d, err
	case record == nil:
		return d, fmt.Errorf("the stored record %s is missing: another process may have dropped its snapshot", p.record())
	case p.part == summaryPart:
		if d.summary, err = columnar.DecodeSummary(record, kind); err == nil {
			d.bytes = d.summary.Bytes()
		}
	default:
		var vectors []*value.Vector
		if vectors, err = columnar.Decode(record, kind); err == nil {
			d.vector, d.bytes = vectors[0], vectors[0].Bytes()
			if d.vector.Len() != c.Rows {
				err = columnar.ErrDamaged
			}
		}
	}
	if err != nil {
		return d, fmt.Errorf("%w: %s", err, p.record())
	}
	s.cache.put(p, d)
	return d, nil
}
