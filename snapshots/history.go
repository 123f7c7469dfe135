package snapshots

import (
	"fmt"
	"sort"
	"strings"
)

// tick is a state of a member that a poll found, and that later polls may have found again. Its
// times are those at which polls ended, so that the state at a time holds no commit made after it.
type tick struct {
	number, epoch int64
	time          int64
	// previous is when the tick before was last seen.
	previous int64
	// watched says that the member was polled steadily from previous until time.
	watched bool
}

func (t tick) record(track string) string {
	return fmt.Sprintf("%s%s/%019d/%d/%d/%d/%t", tickRecords, track, t.number, t.epoch, t.time, t.previous, t.watched)
}

func parseTick(track, name string) (t tick, err error) {
	fields := strings.ReplaceAll(strings.TrimPrefix(name, tickRecords+track+"/"), "/", " ")
	if _, err := fmt.Sscanf(fields, "%d %d %d %d %t", &t.number, &t.epoch, &t.time, &t.previous, &t.watched); err != nil {
		return t, fmt.Errorf("the stored record %s is damaged: %w", name, err)
	}
	return t, nil
}

// history is a track's ticks, numbered without a gap. It is immutable.
type history struct {
	trackState
	ticks []tick
	// stored is the trackState as the store has it.
	stored []byte
}

// at returns the tick whose state the member had at t. There is none if the member changed, or may
// have, while nothing watched it. After the last poll, it counts as watched for gap.
func (h *history) at(t, gap int64) (tick, bool) {
	i := sort.Search(len(h.ticks), func(i int) bool { return h.ticks[i].time > t }) - 1
	switch {
	case i < 0:
		return tick{}, false
	case i == len(h.ticks)-1:
		return h.ticks[i], t-h.Seen <= gap
	}
	next := h.ticks[i+1]
	return h.ticks[i], t <= next.previous || next.watched
}

// reaches reports whether the changes from a place onward are still kept.
func (h *history) reaches(p *place) bool {
	return len(h.ticks) > 0 && p.Tick >= h.ticks[0].number-1 && p.Tick <= h.Tick
}

// between returns the ticks whose changes lead from one tick to a later one.
func (h *history) between(from, to int64) []tick {
	first := h.ticks[0].number
	return h.ticks[from+1-first : to+1-first]
}
