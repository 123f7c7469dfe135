package trigger

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/value"
)

// Collector decodes the entries of one reading as they arrive.
type Collector struct {
	Deltas []capture.Delta
	reader LogReader
	images imageReader
	// counts and bytes say how much each want has brought.
	counts, bytes []int
	charge        memory.Charge
	room          int
	onPiece       func()
}

// Collect starts a reading.
func (r LogReader) Collect(of capture.Reading) *Collector {
	n := len(r.Wants)
	c := &Collector{
		Deltas: make([]capture.Delta, n), reader: r, images: imageReader{format: r.Format}, counts: make([]int, n), bytes: make([]int, n),
		charge: of.Memory.For("the changes of member " + r.Member.Name), room: cmp.Or(of.Room, math.MaxInt32), onPiece: of.OnPiece,
	}
	for i, w := range r.Wants {
		c.Deltas[i].Columns = w.Columns
	}
	return c
}

// EntryRoom returns the length of the longest entry that fits in memory beside its copies. A
// statement cuts a longer entry just past that, so that it never travels whole.
func (c *Collector) EntryRoom() int { return max(min(c.room/4, 1<<29), 1<<10) }

// AddAll calls Add for each entry.
func (c *Collector) AddAll(entries []string) error {
	for _, entry := range entries {
		if err := c.Add(entry); err != nil {
			return err
		}
	}
	return nil
}

// Add takes one entry.
func (c *Collector) Add(entry string) error {
	switch {
	case entry == "":
		return nil
	case entry == LostEntry:
		c.Deltas = c.reader.Lost()
		return nil
	case entry == BacklogEntry:
		return c.reader.Member.Wrap(capture.ErrBacklog)
	case len(entry) <= TagLength:
		return c.reader.Member.Wrap(fmt.Errorf("malformed change log entry %q", entry))
	}
	for i, w := range c.reader.Wants {
		op := entry[TagLength]
		if w.Tag != entry[:TagLength] || c.Deltas[i].Reset != nil || w.Unread && op != 'A' {
			continue
		}
		// A change to other columns costs only a fraction of one that is kept.
		const fraction = 8
		c.counts[i]++
		if w.Most > 0 && len(c.Deltas[i].Changes)+c.counts[i]/fraction > w.Most {
			return c.overflow(i, "a rebuild costs less than reading them")
		}
		if len(entry) > c.EntryRoom() {
			return c.overflow(i, "one row is too large for mediator.memory")
		}
		bytes, err := addEntry(&c.Deltas[i], &c.images, w.Table, op, entry[TagLength+1:])
		if err != nil {
			c.Deltas[i] = c.reader.reset(w.Watch, err)
		} else if err := c.grow(i, bytes); err != nil {
			return err
		}
	}
	return nil
}

// Hold charges memory for an entry that the caller keeps for a while before it adds it.
func (c *Collector) Hold(entry string) error {
	const header = 16
	for i, w := range c.reader.Wants {
		if w.Tag == entry[:TagLength] {
			return c.grow(i, header+len(entry))
		}
	}
	return nil
}

func (c *Collector) grow(want, bytes int) error {
	c.bytes[want] += bytes
	if c.charge.Bytes()+bytes <= c.room && c.charge.Insist(bytes) == nil {
		return nil
	}
	// Blame the want that has taken the most memory, which is seldom the one that took the last of
	// it.
	for i, held := range c.bytes {
		if held > c.bytes[want] {
			want = i
		}
	}
	return c.overflow(want, "they do not fit in mediator.memory")
}

func (c *Collector) overflow(want int, why string) error {
	cause := fmt.Errorf("%w: table %s: %w, and %s", capture.ErrReset, c.reader.Wants[want].Table.Name, capture.ErrBacklog, why)
	const sample, valueBytes = 64, 64
	d, o := c.Deltas[want], &capture.Overflow{Want: want, Cause: c.reader.Member.Wrap(cause)}
	last := d.Changes[max(0, len(d.Changes)-sample):]
	for column, described := range c.reader.Wants[want].Table.Columns {
		text, at := 0, capture.PlaceOf(d.Columns, column)
		for _, change := range last {
			for _, row := range [][]value.Value{change.Old, change.New} {
				if row != nil && at >= 0 {
					text += len(row[at].Str)
				}
			}
		}
		if described.Type.Kind.InStrs() && described.Type.Length == 0 {
			text += sample * valueBytes // The row that did not fit is in no sample.
		}
		o.Weights = append(o.Weights, valueBytes+text/sample)
	}
	return o
}

// Reads reports whether any want still needs entries.
func (c *Collector) Reads() bool {
	for i, w := range c.reader.Wants {
		if !w.Unread && c.Deltas[i].Reset == nil {
			return true
		}
	}
	return false
}

// NotePiece notes that a backlog takes another statement.
func (c *Collector) NotePiece() {
	if c.onPiece != nil {
		c.onPiece()
	}
}

// NoteRows calls NotePiece if the rows that a reading has passed so far make a backlog.
func (c *Collector) NoteRows(rows int) {
	if rows > capture.AllowanceAt(0).Entries {
		c.NotePiece()
	}
}
