package trigger

import (
	"cmp"
	"errors"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
)

const (
	// firstPiece and largestPiece count the rows of one statement.
	firstPiece, largestPiece = 256, 8192
	// Pieces grow while they are quick and shrink when they are slow, so that each
	// stays well within a statement timeout.
	quickPiece, slowPiece = 50 * time.Millisecond, 250 * time.Millisecond
)

// Pace sizes the pieces of some work by how long they take. Its zero value is ready.
type Pace struct {
	// ceiling, if not 0, limits the pieces after a failure, until the work has been finished once.
	ceiling atomic.Int64
}

// Run calls piece with a number of rows, for as long as it has more to do.
func (p *Pace) Run(piece func(rows int) (more bool, err error)) error {
	return p.RunFrom(firstPiece, piece)
}

// RunFrom is like Run, but starts with a piece of the given size, for work whose rows may be very
// wide.
func (p *Pace) RunFrom(first int, piece func(rows int) (more bool, err error)) error {
	ceiling := cmp.Or(int(p.ceiling.Load()), largestPiece)
	for rows := min(first, ceiling); ; {
		began := time.Now()
		more, err := piece(rows)
		took := time.Since(began)
		switch {
		case err != nil:
			// The piece may have met a timeout, and would again. One that fails at once has not.
			if took > quickPiece/10 && !errors.Is(err, capture.ErrBacklog) {
				p.ceiling.Store(int64(max(rows/4, 1)))
			}
			return err
		case !more:
			p.ceiling.Store(0)
			return nil
		case took < quickPiece:
			rows = min(2*rows, ceiling)
		case took > slowPiece && rows > first/8 && rows > 1:
			rows /= 2
		}
	}
}
