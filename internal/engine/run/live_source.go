package run

import (
	"context"

	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/plan"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// liveSource is one read of a member.
type liveSource struct {
	reads *memberReads
	read  *plan.MemberRead
	// rows counts those returned so far, and ended is set after the last.
	rows  int64
	ended bool
	// chunks holds the keys that it was opened with.
	chunks []*value.Batch
}

func (src *liveSource) endedBefore(limit int64) bool { return src.ended && src.rows < limit }

func (src *liveSource) Open(ctx context.Context, keys *value.Batch) (exec.Iterator, error) {
	s, chunks := src.reads, []*value.Batch{nil}
	if keys != nil && keys.N <= src.read.MaxKeys {
		if chunks = src.read.Query.Split(keys); len(chunks) == 0 {
			return exec.Batches(), nil
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	src.chunks = chunks
	if known, ok := s.run.rereads.rows[src.read.Query]; ok && known.covers(chunks) {
		s.usedReread = true
		src.rows, src.ended = int64(known.rows.N), true
		return exec.Batches(known.rows), nil
	}
	s.statements += len(chunks)
	q, err := s.querier(ctx, len(chunks))
	if err != nil {
		return nil, err
	}
	it := &liveRows{source: src, query: src.read.Query, ctx: ctx, on: q, chunks: chunks}
	if len(s.queries) > 1 && !s.stateEach {
		it.query = it.query.Beside(TablesOf(s.queries))
	}
	switch {
	case s.held != nil:
		it.ctx = s.run.ctx
	case src.read.Brief && (keys == nil || keys.N <= render.BriefKeys):
		it.ctx = s.member.Brief(s.run.ctx, ctx)
	default:
		it.stoppable = s.run.outline.ReadOnly || s.run.outline.Kind == outline.KindWrite
	}
	if err := it.nextChunk(); err != nil {
		return nil, err
	}
	if !s.buffered() {
		if s.conn == nil {
			s.run.conns.Hold(s.member, s)
		}
		return it, nil
	}
	return exec.Buffer(it, s.run.memory.For("a buffered read of member "+s.member.Name))
}

// liveRows streams a read's statements, one after another.
type liveRows struct {
	source *liveSource
	query  *member.Query
	ctx    context.Context
	on     member.Querier
	chunks []*value.Batch
	rows   *member.Rows
	// stoppable is set if nothing is lost when the member does not finish the read.
	stoppable bool
}

func (it *liveRows) nextChunk() (err error) {
	s := it.source.reads
	s.run.tracker.Asked(s.member, 0)
	run := (*member.Query).Run
	if it.stoppable {
		run = (*member.Query).Stream
	}
	it.rows, err = run(it.query, it.ctx, it.on, s.run.env, it.chunks[0], nil)
	it.chunks = it.chunks[1:]
	return err
}

func (it *liveRows) Next() (*value.Batch, error) {
	for src := it.source; ; {
		b, err := it.rows.Next()
		switch {
		case b != nil:
			src.rows += int64(b.N)
			src.reads.run.tracker.Received(src.reads.member, b.N)
			// The application may run other statements while it reads the last batch.
			if it.rows.Done() && len(it.chunks) == 0 {
				it.Close()
			}
			return b, nil
		case err != nil:
			return nil, err
		case len(it.chunks) == 0:
			src.ended = true
			return nil, nil
		}
		it.rows.Close()
		if err := it.nextChunk(); err != nil {
			return nil, err
		}
	}
}

func (it *liveRows) Close() {
	if it.rows != nil {
		it.rows.Close()
	}
	if s := it.source.reads; !s.buffered() {
		s.release()
	}
}
