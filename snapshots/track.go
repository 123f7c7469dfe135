package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/columnar"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/wire"
	"github.com/mediator/mediator/internal/memory"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/store"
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
	settings capture.Settings
	history  atomic.Pointer[history]
	// users counts the snapshots being taken on it; the Manager guards it.
	users int
	stop  func()
	// open ends when the Manager closes, and arrived is signalled by each poll.
	open    context.Context
	arrived chan struct{}

	// turn is held by whoever records, and guards the rest.
	turn    turn
	watches []*capture.Watch
	// feed is nil until the watches are installed. Its polls that began before
	// loaded may lie before the history's position.
	feed          *capture.Subscription
	loaded, saved time.Time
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
	watches []*capture.Watch
}

func (t *track) lease() capture.Lease { return t.settings.Lease("history " + t.id) }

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
	t.loaded = time.Now()
	return nil
}

// run records each of the follower's polls, and forgets old ticks.
func (t *track) run(ctx context.Context) {
	// A failure leaves a gap in the history, and is tried again.
	try := func(work func(context.Context) error) error {
		bounded, cancel := context.WithTimeout(ctx, capture.PollTimeout)
		defer cancel()
		return capture.Guarded(func() error { return work(bounded) })
	}
	const longestPause = 10 * time.Second
	tended := time.Now()
	for pause := time.Duration(0); ctx.Err() == nil; {
		began, arrived := time.Now(), t.arrived
		if try(t.keepUp) == nil {
			pause = 0
		} else {
			pause, arrived = min(max(2*pause, time.Since(began), t.settings.Poll), max(20*time.Since(began), time.Second), longestPause), nil
		}
		if time.Since(tended) >= t.settings.TendEvery() {
			tended, _ = time.Now(), try(t.tend)
		}
		select {
		case <-ctx.Done():
		case <-arrived:
		case <-time.After(cmp.Or(pause, t.settings.TendEvery())):
		}
	}
}

// poll records the member as it is now.
func (t *track) poll(ctx context.Context) error {
	_, err := t.advance(ctx)
	return err
}

// keepUp records what the follower has brought, unless another process has.
func (t *track) keepUp(ctx context.Context) error {
	_, err := t.advanceWithin(ctx, 0)
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

// advance has the member polled now.
func (t *track) advance(ctx context.Context) (*reached, error) {
	const patience = 32
	return t.advanceWithin(ctx, patience)
}

// advanceWithin polls again when another process came first, at most so many times.
// With none, it waits for no poll.
func (t *track) advanceWithin(ctx context.Context, rivals int) (_ *reached, err error) {
	if err := t.turn.take(ctx); err != nil {
		return nil, err
	}
	defer t.turn.give()
	urgent := rivals > 0
	for broken, resets := false, 0; resets < 4 && rivals >= 0; {
		switch err = t.step(ctx, broken, urgent); {
		case err == nil:
			return &reached{t.history.Load().trackState, t.watches}, nil
		case errors.Is(err, capture.ErrReset):
			t.settings.Hub.Log.Warn("history starts anew", "member", t.member.Name, "reason", err)
			broken, resets = true, resets+1
			t.unsubscribe()
		case errors.Is(err, member.ErrReplica):
			return nil, errors.Join(err, t.disown(ctx))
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

func (t *track) follower() *capture.Follower { return t.settings.Followers.Of(t.member) }

// forget has the next poll start a new epoch, for want of fingerprints.
func (t *track) forget() {
	h := *t.history.Load()
	h.Fingerprints = nil
	t.history.Store(&h)
	t.unsubscribe()
}

// disown is forget for every process and later run: the log of a server that has been
// a replica looks whole, and is not.
func (t *track) disown(ctx context.Context) error {
	t.forget()
	h := *t.history.Load()
	if h.stored == nil || slices.Equal(h.stored, encode(h.trackState)) {
		return nil
	}
	if err := t.save(ctx, &h, store.Edit{}); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return t.load(ctx, h.Series)
}

func (t *track) unsubscribe() {
	if t.feed != nil {
		t.feed.Cancel()
	}
	t.feed, t.watches = nil, nil
}

func (t *track) install(ctx context.Context, names []schema.TableName) error {
	tables, err := describe(ctx, t.member, names, nil)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if table.Key == nil {
			return t.member.Wrap(fmt.Errorf("table %s has no key, which history needs: list the other tables", table.Name))
		}
	}
	t.follower().Hold(t.lease())
	if t.watches, err = t.settings.Of(t.member).Install(ctx, t.lease(), tables); err != nil {
		return err
	}
	// Reading a backlog beats a new snapshot at any size, since it keeps the history whole.
	wants := make([]capture.Want, len(t.watches))
	for i, w := range t.watches {
		wants[i].Watch = w
	}
	t.feed = t.follower().Subscribe(capture.Interest{Wants: wants, Steady: true, Arrived: t.arrived})
	return nil
}

// step records one poll, as a new epoch if the run of changes is broken.
func (t *track) step(ctx context.Context, broken, urgent bool) error {
	old := t.history.Load()
	if t.feed == nil {
		if err := t.install(ctx, old.Series.names()); err != nil {
			return err
		}
		urgent = true
	}
	next := *old
	next.Fingerprints = make([]string, len(t.watches))
	for i, w := range t.watches {
		next.Fingerprints[i] = w.Fingerprint + w.Table.Particulars()
	}
	broken = broken || !slices.Equal(next.Fingerprints, old.Fingerprints)
	p, err := t.feed.Peek()
	if urgent {
		p, err = t.feed.Await(ctx)
	}
	if _, ended := t.feed.Peek(); ended != nil {
		t.forget()
		return t.member.Wrap(ended)
	}
	if err != nil || !urgent && (p.AsOf.Before(t.loaded) || p.Taken.UnixMicro() <= old.Seen) {
		return t.member.Wrap(err)
	}
	work := t.settings.Memory.Statement()
	defer work.Close()
	deltas, err := t.changesSince(ctx, old.Position, broken, p, work)
	if err != nil {
		return t.member.Wrap(err)
	}
	next.Position, next.Seen = p.Position, max(p.Taken.UnixMicro(), old.Seen+1)
	// If another process came first, the log leads on from where it has left the history.
	if err = t.record(ctx, old, &next, deltas, broken); err == nil || errors.Is(err, store.ErrConflict) {
		t.feed.Done(p)
	}
	t.polled = t.polled || err == nil
	return err
}

// changesSince leads from a position to p's. The follower has them, unless the history
// was left there by another process, or by an earlier run.
func (t *track) changesSince(ctx context.Context, since capture.Position, broken bool, p capture.Pending, work *memory.Account) ([][]capture.Delta, error) {
	switch {
	case broken || since == "":
		return make([][]capture.Delta, len(t.watches)), nil
	case since == p.Base:
		return p.Deltas, nil
	}
	deltas, err := t.settings.Of(t.member).Read(ctx, t.feed.Follower.Reading(since, t.feed.Wants, work), p.Position)
	return slices.Collect(slices.Chunk(deltas, 1)), cmp.Or(err, capture.ResetOf(deltas))
}

func (t *track) record(ctx context.Context, old, next *history, deltas [][]capture.Delta, broken bool) error {
	changes, changed, err := t.encodeChanges(deltas)
	if err != nil {
		return t.member.Wrap(err)
	}
	edit := store.Edit{}
	if broken || changed {
		next.Tick++
		if broken {
			next.Epoch = next.Tick
		}
		found := tick{number: next.Tick, epoch: next.Epoch, time: next.Seen, previous: old.Seen}
		found.watched = t.polled && !broken && next.Seen-old.Seen <= t.gap()
		next.ticks, edit.Put = append(next.ticks, found), map[string][]byte{found.record(t.id): changes}
	} else if time.Since(t.saved) < saveEvery {
		t.history.Store(next)
		return nil
	}
	return t.save(ctx, next, edit)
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
func (t *track) encodeChanges(deltas [][]capture.Delta) (record []byte, changed bool, _ error) {
	var vectors []*value.Vector
	for i, w := range t.watches {
		before, after, err := change.Net(w.Table, allColumns(w.Table), deltas[i]...)
		if err != nil {
			return nil, false, err
		}
		vectors, changed = slices.Concat(vectors, before.Cols, after.Cols), changed || before.N+after.N > 0
	}
	return columnar.Encode(vectors...), changed, nil
}

// tend forgets what is older than the retention.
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
	return deleteAll(ctx, t.records, old)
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

// remove stops the track, and deletes its history and its capture. On Close, the
// follower releases that.
func (t *track) remove(ctx context.Context) error {
	t.stop()
	if err := t.turn.take(ctx); err != nil {
		return err
	}
	t.unsubscribe()
	t.turn.give()
	names, err := t.records.Names(ctx, tickRecords+t.id+"/", "")
	if err == nil {
		err = deleteAll(ctx, t.records, append(names, trackRecords+t.id))
	}
	if t.open.Err() != nil && !t.settings.KeepCapture {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer wire.After(t.open, capture.CloseTimeout, cancel)()
	return errors.Join(err, t.follower().Release(ctx, t.lease().Holder))
}
