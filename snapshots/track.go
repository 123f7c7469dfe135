package snapshots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/store"
	"github.com/mediator/mediator/internal/testhook"
	"github.com/mediator/mediator/internal/value"
)

// saveEvery is how often an idle member's position is stored.
const saveEvery = 5 * time.Second

// track records the history of some tables of a member. It keeps the changes in
// the store, so that rolling a snapshot needs no member.
type track struct {
	id       string
	member   *member.Member
	records  store.Records
	settings member.Following
	history  atomic.Pointer[history]
	// users counts the snapshots being taken on it; the Manager guards it.
	users int
	stop  func()

	// turn is held by whoever polls, and guards the rest.
	turn    turn
	watches []*member.Watch
	saved   time.Time
	// polled is set once this process has reached the member.
	polled bool
}

// turn is a mutex that can be waited for with a context.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) give() { <-t }

// reached is the state that a poll found.
type reached struct {
	trackState
	watches []*member.Watch
}

func (t *track) lease() member.Lease { return t.settings.Lease("history " + t.id) }

// gap is the longest pause between polls that still counts as watching.
func (t *track) gap() int64 { return (2*t.settings.Poll + time.Second).Microseconds() }

// load reads the history from the store, or starts it for the given tables.
func (t *track) load(ctx context.Context, tables series) (err error) {
	h, name := &history{}, trackRecords+t.id
	if h.stored, err = t.records.Get(ctx, name); err != nil {
		return err
	}
	if h.trackState, err = decode[trackState](name, h.stored); err != nil {
		return err
	}
	if h.stored == nil {
		// Numbers go on from the clock, so that no place of an earlier track recurs.
		h.trackState = trackState{Series: tables, Tick: time.Now().UnixMicro()}
	}
	from := ""
	// Processes that share a history load it at each of the others' ticks.
	if old := t.history.Load(); old != nil && len(old.ticks) > 0 && old.Epoch == h.Epoch && old.Tick <= h.Tick {
		h.ticks, from = slices.Clip(old.ticks), fmt.Sprintf("%019d", old.ticks[len(old.ticks)-1].number+1)
	}
	names, err := t.records.Names(ctx, tickRecords+t.id+"/", from)
	if err != nil {
		return err
	}
	for _, name := range names {
		next, err := parseTick(t.id, name)
		if err != nil {
			return err
		}
		if n := len(h.ticks); n > 0 && h.ticks[n-1].number+1 != next.number {
			h.ticks = nil
		}
		if next.number <= h.Tick && h.stored != nil {
			h.ticks = append(h.ticks, next)
		}
	}
	t.history.Store(h)
	return nil
}

// run tends apart from the polls, since tending may wait for a table's lock.
func (t *track) run(ctx context.Context) {
	// A failure leaves a gap in the history, and the next tick tries again.
	try := func(work func(context.Context) error) {
		bounded, cancel := context.WithTimeout(ctx, member.PollTimeout)
		defer cancel()
		_ = member.Guarded(func() error { return work(bounded) })
	}
	repeat := func(every time.Duration, work func(context.Context) error) {
		ticker := time.NewTicker(every)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				try(work)
			}
		}
	}
	try(t.keepUp)
	var tending sync.WaitGroup
	tending.Go(func() { repeat(t.settings.TendEvery(), t.tend) })
	repeat(t.settings.Poll, t.keepUp)
	tending.Wait()
}

func (t *track) poll(ctx context.Context) error {
	_, err := t.advance(ctx)
	return err
}

// keepUp is poll, for which another process's tick will do.
func (t *track) keepUp(ctx context.Context) error {
	_, err := t.advanceWithin(ctx, 0)
	return err
}

// advance polls the member now.
func (t *track) advance(ctx context.Context) (*reached, error) {
	const patience = 32
	return t.advanceWithin(ctx, patience)
}

// advanceWithin polls again when another process came first, at most so many times.
func (t *track) advanceWithin(ctx context.Context, rivals int) (_ *reached, err error) {
	if err := t.turn.take(ctx); err != nil {
		return nil, err
	}
	defer t.turn.give()
	if hook := testhook.Get().BeforePoll; hook != nil {
		if err := hook(t.member.Name); err != nil {
			return nil, t.member.Wrap(err)
		}
	}
	for broken, resets := false, 0; resets < 4 && rivals >= 0; {
		switch err = t.step(ctx, broken); {
		case err == nil:
			t.polled = true
			return &reached{t.history.Load().trackState, t.watches}, nil
		case errors.Is(err, member.ErrReset):
			broken, t.watches, resets = true, nil, resets+1
		case !errors.Is(err, store.ErrConflict):
			return nil, err
		default:
			// Another process follows the same history, and came first. It may have mended it too.
			broken, rivals = false, rivals-1
			if err := t.load(ctx, t.history.Load().Series); err != nil {
				return nil, err
			}
		}
	}
	return nil, err
}

func (t *track) install(ctx context.Context, names []member.TableName) error {
	tables, err := describe(ctx, t.member, names, nil)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if table.Key == nil {
			return t.member.Wrap(fmt.Errorf("table %s has no key, which history needs: list the other tables", table.Name))
		}
	}
	t.watches, err = t.member.Capture().Install(ctx, t.lease(), tables)
	return err
}

// step polls once and records the result, as a new epoch if the run of changes
// is broken.
func (t *track) step(ctx context.Context, broken bool) error {
	old := t.history.Load()
	if t.watches == nil {
		if err := t.install(ctx, old.Series.names()); err != nil {
			return err
		}
	}
	next := *old
	next.Fingerprints = make([]string, len(t.watches))
	for i, w := range t.watches {
		next.Fingerprints[i] = w.Fingerprint + w.Table.Particulars()
	}
	if broken = broken || !slices.Equal(next.Fingerprints, old.Fingerprints); broken {
		next.Position = ""
	}
	position, deltas, err := t.member.Capture().Poll(ctx, next.Position, t.watches)
	if err != nil || resetOf(deltas) != nil {
		return t.member.Wrap(errors.Join(err, resetOf(deltas)))
	}
	next.Position, next.Seen = position, max(time.Now().UnixMicro(), old.Seen+1)
	changes, changed, err := t.encodeChanges(deltas)
	if err != nil {
		return t.member.Wrap(err)
	}
	edit := store.Edit{}
	if broken || changed {
		if next.Tick++; broken {
			next.Epoch = next.Tick
		}
		found := tick{number: next.Tick, epoch: next.Epoch, time: next.Seen, previous: old.Seen}
		found.watched = t.polled && !broken && next.Seen-old.Seen <= t.gap()
		next.ticks, edit.Put = append(next.ticks, found), map[string][]byte{found.record(t.id): changes}
	} else if time.Since(t.saved) < saveEvery {
		t.history.Store(&next)
		return nil
	}
	return t.save(ctx, &next, edit)
}

func (t *track) save(ctx context.Context, h *history, e store.Edit) error {
	name, record := trackRecords+t.id, encode(h.trackState)
	e.Expect, e.Put = map[string][]byte{name: h.stored}, withRecord(e.Put, name, record)
	if err := t.records.Apply(ctx, e); err != nil {
		return err
	}
	h.stored, t.saved = record, time.Now()
	t.history.Store(h)
	return nil
}

// encodeChanges gives, for each table, the columns of the rows that went and
// then of those that came.
func (t *track) encodeChanges(deltas []member.Delta) (record []byte, changed bool, _ error) {
	var vectors []*value.Vector
	for i, w := range t.watches {
		before, after, err := change.Net(deltas[i].Changes, w.Table, allColumns(w.Table))
		if err != nil {
			return nil, false, err
		}
		vectors, changed = slices.Concat(vectors, before.Cols, after.Cols), changed || before.N+after.N > 0
	}
	return columnar.Encode(vectors...), changed, nil
}

// tend renews the lease, and forgets what is older than the retention.
func (t *track) tend(ctx context.Context) error {
	if err := t.turn.take(ctx); err != nil {
		return err
	}
	h, horizon := *t.history.Load(), time.Now().Add(-t.settings.Retention).UnixMicro()
	var old []string
	for ; len(h.ticks) > 1 && h.ticks[1].time < horizon; h.ticks = h.ticks[1:] {
		old = append(old, h.ticks[0].record(t.id))
	}
	t.history.Store(&h)
	t.turn.give()
	return errors.Join(deleteAll(ctx, t.records, old), t.member.Capture().Tend(ctx, []member.Lease{t.lease()}, t.settings.Retention))
}

// finish stops the track and stores where it stands, for the next start.
func (t *track) finish(ctx context.Context) error {
	t.stop()
	if err := t.turn.take(ctx); err != nil {
		return err
	}
	defer t.turn.give()
	h := *t.history.Load()
	if h.stored == nil {
		return nil
	}
	if err := t.save(ctx, &h, store.Edit{}); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}

// remove stops the track, and deletes its history and its capture.
func (t *track) remove(ctx context.Context) error {
	t.stop()
	names, err := t.records.Names(ctx, tickRecords+t.id+"/", "")
	if err == nil {
		err = deleteAll(ctx, t.records, append(names, trackRecords+t.id))
	}
	return errors.Join(err, t.member.Capture().Release(ctx, t.lease().Holder))
}
