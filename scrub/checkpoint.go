package scrub

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/digest"
	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

const (
	// A checkpoint's record is named by checkpointRecords and a digest of the index's name. Each of
	// its parts holds some tuples, by column, and is named by that name, its writer and a number.
	checkpointRecords = "checkpoint/"
	// checkpointVersion changes with the records' layout, and with any correction to what an
	// index's conditions mean. An index whose checkpoint has another version is built again.
	checkpointVersion = "1"
	partTuples        = 1 << 15
)

// checkpoint describes stored parts that make up an index's join at some positions.
type checkpoint struct {
	// Basis is a digest of the definition, and of the tables' fingerprints.
	Basis     string             `json:"basis"`
	Positions []capture.Position `json:"positions"`
	Writer    string             `json:"writer"`
	Parts     int                `json:"parts"`
	Tuples    int                `json:"tuples"`
	Bytes     int                `json:"bytes"`
	// AsOf is in microseconds since 1970.
	AsOf int64 `json:"as_of"`
}

func checkpointRecord(index string) string { return checkpointRecords + digest.Of(index) }

func (c *checkpoint) part(index string, n int) string {
	return checkpointRecord(index) + "/" + c.Writer + "/" + strconv.Itoa(n)
}

// readCheckpoint returns an index's checkpoint. A missing or damaged one has an empty Basis.
func readCheckpoint(ctx context.Context, records store.Records, index string) (c checkpoint, stored []byte, err error) {
	if stored, err = records.Get(ctx, checkpointRecord(index)); err != nil || json.Unmarshal(stored, &c) != nil {
		c = checkpoint{}
	}
	return c, stored, err
}

// Checkpointed describes the named index as the store has it. Its Staleness is the checkpoint's
// age.
func (m *Manager) Checkpointed(ctx context.Context, name string) (_ indexdef.Status, found bool, _ error) {
	c, _, err := readCheckpoint(ctx, m.records, name)
	return indexdef.Status{Name: name, Tuples: c.Tuples, Bytes: c.Bytes, Staleness: time.Since(time.UnixMicro(c.AsOf))}, c.Basis != "", err
}

func (b *build) basis() string {
	parts := []string{checkpointVersion}
	for i, r := range b.def.Relations {
		parts = append(parts, fmt.Sprint(r.First, r.Stored, b.feedOf[i]), b.watch(i).Tag, b.watch(i).Fingerprint+r.Table.ChangedColumnsDigest())
	}
	if b.def.Zone != nil {
		parts = append(parts, fmt.Sprint(b.def.Zone, b.def.Zone.Inherited()))
	}
	for _, cond := range b.def.Conds {
		parts = append(parts, cond.Key())
	}
	// Release 40c9f1e could lose tuples of such a join, so its checkpoints must not match.
	inSQLite := func(r indexdef.Relation) bool { return r.Member.Syntax == syntax.SQLite }
	if slices.ContainsFunc(b.def.Relations, inSQLite) && slices.ContainsFunc(b.def.Conds, hasDecimal) {
		parts = append(parts, "decimal keys")
	}
	return digest.Of(parts...)
}

func hasDecimal(e *expr.Expr) bool {
	return e.Type.Kind == value.Decimal || slices.ContainsFunc(e.Args, hasDecimal)
}

// keepCheckpoints writes checkpoints until ctx ends, often enough that the log is never pruned past
// the last. The first comes at once if the index was just built.
func (b *build) keepCheckpoints(ctx context.Context) {
	every := min(b.index.manager.settings.Retention/4, 15*time.Minute)
	for due := b.unsaved; ; due = true {
		wait := every
		if s := b.index.state.Load(); due && s.build == b {
			if err := b.checkpoint(ctx, s, every/2); err != nil && ctx.Err() == nil {
				wait = min(every, maxRetry)
				b.index.log().Warn("join index has no new checkpoint", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// checkpoint stores s, unless some process has stored a state that is at most slack older. A build
// from the members trusts no earlier checkpoint.
func (b *build) checkpoint(ctx context.Context, s *state, slack time.Duration) error {
	records, name := b.index.manager.records, b.index.name
	old, stored, err := readCheckpoint(ctx, records, name)
	if err != nil {
		return err
	}
	c := checkpoint{Basis: b.basis(), Tuples: s.tuples(), Bytes: s.memory(), AsOf: time.Now().UnixMicro()}
	for _, p := range s.progress {
		c.Positions, c.AsOf = append(c.Positions, p.Position), min(c.AsOf, p.AsOf.UnixMicro())
	}
	if !b.unsaved && old.Basis == c.Basis && old.AsOf >= c.AsOf-slack.Microseconds() {
		return nil
	}
	if b.saved.writer != "" && old.Writer == b.saved.writer && b.saved.revision == s.revision {
		c.Writer, c.Parts = old.Writer, old.Parts
	} else {
		c.Writer = rand.Text()[:16]
		err = capture.CatchPanic(func() error { return b.writeParts(ctx, s, &c) })
	}
	if err == nil {
		err = commitCheckpoint(ctx, records, name, &c, stored)
	}
	if err == nil {
		b.saved, b.unsaved = saved{c.Writer, s.revision}, false
		return nil
	}
	if c.Writer != old.Writer {
		err = errors.Join(err, deleteRecords(context.WithoutCancel(ctx), records, checkpointRecord(name)+"/"+c.Writer+"/"))
	}
	if errors.Is(err, store.ErrConflict) {
		return nil // Another process has stored one meanwhile.
	}
	return err
}

// saved says which writer's parts hold the tuples of which revision.
type saved struct {
	writer   string
	revision int
}

func (b *build) writeParts(ctx context.Context, s *state, c *checkpoint) error {
	for _, seg := range s.segments {
		for from := 0; from < seg.size; from += partTuples {
			tuples := seg.dead.others(nil, from, min(from+partTuples, seg.size))
			if len(tuples) == 0 {
				continue
			}
			var columns []*value.Vector
			for _, side := range seg.sides {
				columns = append(columns, side.rows.Gather(pick(side.rowOf, tuples)).Cols...)
			}
			part := map[string][]byte{c.part(b.index.name, c.Parts): columnar.Encode(columns...)}
			if err := b.index.manager.records.Apply(ctx, store.Edit{Put: part}); err != nil {
				return err
			}
			c.Parts++
		}
	}
	return nil
}

// commitCheckpoint stores c, and deletes the parts of all other writers. Any writer that is still
// at work began before this commit, and so cannot commit its own.
func commitCheckpoint(ctx context.Context, records store.Records, index string, c *checkpoint, replaced []byte) error {
	name := checkpointRecord(index)
	parts, err := records.Names(ctx, name+"/", "")
	if err != nil {
		return err
	}
	record, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return records.Apply(ctx, store.Edit{
		Expect: map[string][]byte{name: replaced}, Put: map[string][]byte{name: record},
		Delete: slices.DeleteFunc(parts, func(part string) bool { return strings.HasPrefix(part, name+"/"+c.Writer+"/") }),
	})
}

func deleteRecords(ctx context.Context, records store.Records, prefix string) error {
	names, err := records.Names(ctx, prefix, "")
	// Other writers of the store wait for each step.
	const step = 16
	for len(names) > 0 && err == nil {
		n := min(step, len(names))
		err, names = records.Apply(ctx, store.Edit{Delete: names[:n]}), names[n:]
	}
	return err
}
