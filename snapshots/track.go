package snapshots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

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
	// users counts the snapshots that are being taken on the track. Manager.tidying guards it.
	users int
	stop  func()
	// lifetime ends when the Manager closes. arrived is signalled by each poll.
	lifetime context.Context
	arrived  chan struct{}

	// recording is held by whoever records the history, and guards the fields below.
	recording *semaphore.Weighted
	watches   []*capture.Watch
	// feed is nil until the watches are installed. Its polls that began before the time loaded may
	// lie before the history's position.
	feed          *capture.Subscription
	loaded, saved time.Time
	// polled is set once this process has reached the member.
	polled bool
}

// polledState is the state that a poll found.
type polledState struct {
	trackState
	watches []*capture.Watch
}

func (t *track) lease() capture.Lease { return t.settings.Lease("history " + t.id) }

// gap returns the longest pause between polls that still counts as watching, in microseconds.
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
		// Tick numbers start from the clock, so that no place of an earlier track recurs.
		h.trackState = trackState{Series: tables, Tick: time.Now().UnixMicro()}
	}
	from := ""
	// Processes that share a history load it at each of the others' ticks, so only the new ticks
	// are read.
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
		return capture.CatchPanic(func() error { return work(bounded) })
	}
	const longestPause = 10 * time.Second
	tended := time.Now()
	for pause := time.Duration(0); ctx.Err() == nil; {
		began, arrived := time.Now(), t.arrived
		if try(t.recordArrived) == nil {
			pause = 0
		} else {
			took := time.Since(began)
			pause = min(max(2*pause, took, t.settings.Poll), max(20*took, time.Second), longestPause)
			arrived = nil // The next poll must not cut the pause short.
		}
		if time.Since(tended) >= t.settings.TendEvery() {
			tended = time.Now()
			_ = try(t.pruneTicks)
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

// recordArrived records the polls that have already arrived, without asking for another. It is
// content if another process has recorded them first.
func (t *track) recordArrived(ctx context.Context) error {
	_, err := t.advanceWithin(ctx, 0)
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

// advance has the member polled now, records that, and returns the state that the poll found.
func (t *track) advance(ctx context.Context) (*polledState, error) {
	const retries = 32
	return t.advanceWithin(ctx, retries)
}

// advanceWithin records a poll. If another process records first, it polls again, up to retries
// times. With no retries it does not wait for a new poll.
func (t *track) advanceWithin(ctx context.Context, retries int) (_ *polledState, err error) {
	if err := t.recording.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.recording.Release(1)
	wait := retries > 0
	for broken, resets := false, 0; resets < 4 && retries >= 0; {
		switch err = t.recordPoll(ctx, broken, wait); {
		case err == nil:
			return &polledState{t.history.Load().trackState, t.watches}, nil
		case errors.Is(err, capture.ErrReset):
			t.settings.Hub.Log.Warn("history starts anew", "member", t.member.Name, "reason", err)
			broken, resets = true, resets+1
			t.unsubscribe()
		case errors.Is(err, member.ErrReplica):
			return nil, errors.Join(err, t.endEpochInStore(ctx))
		case !errors.Is(err, store.ErrConflict):
			return nil, err
		default:
			// Another process follows the same history, and came first. It may have mended it too.
			broken, retries = false, retries-1
			if err := t.load(ctx, t.history.Load().Series); err != nil {
				return nil, err
			}
		}
	}
	return nil, err
}

func (t *track) follower() *capture.Follower { return t.settings.Followers.Of(t.member) }

// endEpoch drops the fingerprints, so that the next poll starts a new epoch.
func (t *track) endEpoch() {
	h := *t.history.Load()
	h.Fingerprints = nil
	t.history.Store(&h)
	t.unsubscribe()
}

// endEpochInStore is like endEpoch, for every process and every later run. The log of a server that
// has been a replica looks whole, and is not.
func (t *track) endEpochInStore(ctx context.Context) error {
	t.endEpoch()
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
	// The wants have no Most. Reading a backlog of any size beats a new snapshot, since it keeps
	// the history whole.
	wants := make([]capture.Want, len(t.watches))
	for i, w := range t.watches {
		wants[i].Watch = w
	}
	t.feed = t.follower().Subscribe(capture.Interest{Wants: wants, Steady: true, Arrived: t.arrived})
	return nil
}

// recordPoll records one poll. It starts a new epoch if the run of changes is broken. With wait, it
// waits for a new poll.
func (t *track) recordPoll(ctx context.Context, broken, wait bool) error {
	old := t.history.Load()
	if t.feed == nil {
		if err := t.install(ctx, old.Series.names()); err != nil {
			return err
		}
		wait = true
	}
	next := *old
	next.Fingerprints = make([]string, len(t.watches))
	for i, w := range t.watches {
		next.Fingerprints[i] = w.Fingerprint + w.Table.ChangedColumnsDigest()
	}
	broken = broken || !slices.Equal(next.Fingerprints, old.Fingerprints)
	p, err := t.feed.Peek()
	if wait {
		p, err = t.feed.Await(ctx)
	}
	if _, ended := t.feed.Peek(); ended != nil {
		t.endEpoch()
		return t.member.Wrap(ended)
	}
	if err != nil || !wait && (p.AsOf.Before(t.loaded) || p.Taken.UnixMicro() <= old.Seen) {
		return t.member.Wrap(err)
	}
	work := t.settings.Memory.Statement()
	defer work.Close()
	deltas, err := t.changesSince(ctx, old.Position, broken, p, work)
	if err != nil {
		return t.member.Wrap(err)
	}
	next.Position, next.Seen = p.Position, max(p.Taken.UnixMicro(), old.Seen+1)
	// If another process came first, the log continues from where that process has left the
	// history.
	if err = t.record(ctx, old, &next, deltas, broken); err == nil || errors.Is(err, store.ErrConflict) {
		t.feed.Done(p)
	}
	t.polled = t.polled || err == nil
	return err
}

// changesSince returns the changes from a position to p's. The follower has them, unless another
// process or an earlier run left the history at that position.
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

// pruneTicks deletes the ticks that are older than the retention.
func (t *track) pruneTicks(ctx context.Context) error {
	if err := t.recording.Acquire(ctx, 1); err != nil {
		return err
	}
	h, horizon := *t.history.Load(), time.Now().Add(-t.settings.Retention).UnixMicro()
	var old []string
	for ; len(h.ticks) > 1 && h.ticks[1].time < horizon; h.ticks = h.ticks[1:] {
		old = append(old, h.ticks[0].record(t.id))
	}
	t.history.Store(&h)
	t.recording.Release(1)
	return deleteAll(ctx, t.records, old)
}

// stopAndSave stops the track and stores where it stands, for the next start.
func (t *track) stopAndSave(ctx context.Context) error {
	t.stop()
	if err := t.recording.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.recording.Release(1)
	h := *t.history.Load()
	if h.stored == nil {
		return nil
	}
	if err := t.save(ctx, &h, store.Edit{}); !errors.Is(err, store.ErrConflict) {
		return err
	}
	return nil
}

// remove stops the track, and deletes its history and its capture. On Close, the follower releases
// the capture instead.
func (t *track) remove(ctx context.Context) error {
	t.stop()
	if err := t.recording.Acquire(ctx, 1); err != nil {
		return err
	}
	t.unsubscribe()
	t.recording.Release(1)
	names, err := t.records.Names(ctx, tickRecords+t.id+"/", "")
	if err == nil {
		err = deleteAll(ctx, t.records, append(names, trackRecords+t.id))
	}
	if t.lifetime.Err() != nil && !t.settings.KeepCapture {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer wire.After(t.lifetime, capture.CloseTimeout, cancel)()
	return errors.Join(err, t.follower().Release(ctx, t.lease().Holder))
}
