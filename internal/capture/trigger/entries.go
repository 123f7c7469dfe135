package trigger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

// An entry is empty for a table that nobody asked for, one of these marks, or
// else a tag, a letter, and the images that the letter calls for:
//
//	I  inserted: the new image
//	D  deleted: the old image
//	U  updated: both
//	N  updated: the new image, when the entry before is a D with the old one
//	=  updated in other columns than those asked for
//	T  truncated
//	A  altered
//	X  changed in a way that could not be recorded
const (
	// LostEntry says that a position is lost.
	LostEntry = "!"
	// BacklogEntry stands for more than the statement was allowed to bring.
	BacklogEntry = ">"
)

// The causes of a Reset.
var (
	errPosition    = errors.New("the log no longer leads from the last position: it was pruned, removed or restored")
	errTruncated   = errors.New("it was truncated")
	errFingerprint = errors.New("it was truncated, altered or replaced, or its triggers were")
	errNoImage     = errors.New("a changed row could not be recorded")
)

// IsVoid reports whether an entry changes nothing that was asked for.
func IsVoid(entry string) bool {
	return entry == "" || len(entry) == TagLength+1 && entry[TagLength] == '='
}

// LogReader turns the entries of a log into deltas. It implements all of capture.Fence but SQL.
type LogReader struct {
	Member  *member.Member
	Wants   []capture.Want
	Format  ImageFormat
	Allowed capture.Allowance
}

// Allowance implements capture.Fence.
func (r LogReader) Allowance() capture.Allowance { return r.Allowed }

// Sift implements capture.Fence.
func (LogReader) Sift(entry string) (matters bool, _ error) {
	if entry == BacklogEntry {
		return false, capture.ErrBacklog
	}
	return !IsVoid(entry), nil
}

// Confirm implements capture.Fence, for entries that leave no doubt.
func (LogReader) Confirm(_ context.Context, entries []string) ([]string, error) { return entries, nil }

// Deltas implements capture.Fence.
func (r LogReader) Deltas(entries []string, focus *capture.Focus) ([]capture.Delta, error) {
	c := r.Collect(capture.Reading{})
	c.images.focus = focus
	if err := c.AddAll(entries); err != nil {
		return nil, err
	}
	return c.Deltas, nil
}

// Watches lists the watches of the wants.
func (r LogReader) Watches() []*capture.Watch {
	watches := make([]*capture.Watch, len(r.Wants))
	for i, w := range r.Wants {
		watches[i] = w.Watch
	}
	return watches
}

// Lost returns a Reset for every want.
func (r LogReader) Lost() []capture.Delta {
	deltas := make([]capture.Delta, len(r.Wants))
	for i, w := range r.Wants {
		deltas[i] = r.reset(w.Watch, errPosition)
	}
	return deltas
}

// Altered returns the Reset of a watch whose fingerprint no longer holds.
func (r LogReader) Altered(w *capture.Watch) capture.Delta { return r.reset(w, errFingerprint) }

func (r LogReader) reset(w *capture.Watch, cause error) capture.Delta {
	return capture.Delta{Reset: r.Member.Wrap(fmt.Errorf("%w: table %s: %w", capture.ErrReset, w.Table.Name, cause))}
}

// addEntry takes the part of an entry after its tag, and returns the bytes that it has kept.
func addEntry(d *capture.Delta, images *imageReader, t *schema.Table, op byte, text string) (bytes int, err error) {
	var c capture.Change
	d.Touched = true
	switch {
	case op == '=':
		return 0, nil
	case op == 'T':
		return 0, errTruncated
	case op == 'A':
		return 0, errFingerprint
	case text == "" || !strings.ContainsRune("IDUN", rune(op)):
		return 0, errNoImage
	case op == 'D' || op == 'U':
		c.Old, text, err = images.next(t, d.Columns, text)
	}
	if op != 'D' && err == nil {
		c.New, text, err = images.next(t, d.Columns, text)
	}
	if err == nil && text != "" {
		err = ErrImage
	}
	if err != nil {
		return 0, err
	}
	if last := len(d.Changes) - 1; op == 'N' && last >= 0 && d.Changes[last].New == nil {
		c.Old, bytes, d.Changes = d.Changes[last].Old, -d.Changes[last].Bytes(), d.Changes[:last]
	}
	if slices.EqualFunc(c.Old, c.New, value.Identical) {
		return bytes, nil
	}
	d.Changes = append(d.Changes, c)
	return bytes + c.Bytes(), nil
}

// CountedPosition returns a position in a log whose entries are numbered.
func CountedPosition(identity string, n int64) capture.Position {
	return capture.Position(identity + ":" + strconv.FormatInt(n, 10))
}

// ParseCounted undoes CountedPosition. Any other text gets an identity that no log
// has.
func ParseCounted(p capture.Position) (identity string, n int64) {
	identity, number, _ := strings.Cut(string(p), ":")
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return "", 0
	}
	return identity, n
}
