package scrub

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/value"
)

var errNoCheckpoint = errors.New("there is none of these tables as they are now")

// resume gives s the tuples of the index's checkpoint, brought up to s's positions.
func (b *build) resume(ctx context.Context, s *state) error {
	c, _, err := readCheckpoint(ctx, b.index.manager.records, b.index.name)
	if err != nil {
		return err
	}
	if c.Basis != b.basis() || len(c.Positions) != len(b.feeds) {
		return errNoCheckpoint
	}
	work := b.work()
	defer work.Close()
	changes := make([]capture.Pending, len(b.feeds))
	err = together(len(b.feeds), func(i int) error {
		f := b.feeds[i]
		deltas, err := capture.Between(ctx, f.Follower.Member, f.Follower.Capture, f.Follower.Reading(c.Positions[i], f.Wants, work), s.progress[i].Position)
		changes[i].Deltas = slices.Collect(slices.Chunk(deltas, 1))
		return err
	})
	if err != nil {
		return err
	}
	tuples, err := b.readParts(ctx, &c)
	if err != nil {
		return err
	}
	if s.segments, err = b.extend(nil, tuples); err != nil {
		return err
	}
	changed, err := b.apply(ctx, s, changes, buildLevel)
	if err == nil && !changed {
		b.saved = saved{c.Writer, s.revision}
	}
	return err
}

func (b *build) readParts(ctx context.Context, c *checkpoint) (*value.Batch, error) {
	var kinds []value.Kind
	for _, r := range b.def.Relations {
		for _, column := range r.Stored {
			kinds = append(kinds, r.Table.Columns[column].Type.Kind)
		}
	}
	work := b.work()
	defer work.Close()
	var parts []*value.Batch
	total := 0
	for n := range c.Parts {
		record, err := b.index.manager.records.Get(ctx, c.part(b.index.name, n))
		if err != nil {
			return nil, err
		}
		columns, err := columnar.Decode(record, kinds...)
		if err != nil {
			return nil, fmt.Errorf("part %d was replaced, or %w", n, err)
		}
		part := &value.Batch{N: columns[0].Len(), Cols: columns}
		if err := work.Grow("the tuples of join index "+b.index.name, part.Bytes()); err != nil {
			return nil, err
		}
		parts, total = append(parts, part), total+part.N
	}
	if total != c.Tuples {
		return nil, columnar.ErrDamaged
	}
	return value.Concat(parts), nil
}
