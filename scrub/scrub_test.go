package scrub

import (
	"errors"
	"flag"
	"maps"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/change"
	"github.com/mediator/mediator/internal/schema"
	"github.com/mediator/mediator/internal/value"
)

func TestMain(m *testing.M) {
	// The seed is fixed unless -rapid.seed gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// keyed is a table of a key and a value.
func keyed() *schema.Table {
	t := intTable(2)
	t.Key = t.Key[:1]
	return t
}

func image(key, v int64) []value.Value { return []value.Value{value.OfInt(key), value.OfInt(v)} }

func rolledBack(now map[int64]int64, changes []capture.Change) (map[int64]int64, error) {
	var rows [][]int64
	for key, v := range now {
		rows = append(rows, []int64{key, v})
	}
	before, after, err := change.Net(keyed(), []int{0, 1}, capture.Delta{Changes: changes})
	if err != nil {
		return nil, err
	}
	batches, err := rollBack([]*value.Batch{intBatch(2, rows...)}, before, after, keyed(), []int{0, 1})
	then := map[int64]int64{}
	for _, b := range batches {
		for i := range b.N {
			then[b.Cols[0].Ints[i]] = b.Cols[1].Ints[i]
		}
	}
	return then, err
}

func TestRollingBackGivesTheEarlierRowsInAnyOrderOfChanges(t *testing.T) {
	small := rapid.Int64Range(0, 4)
	rapid.Check(t, func(t *rapid.T) {
		then := rapid.MapOf(small, small).Draw(t, "rows")
		now := maps.Clone(then)
		var changes []capture.Change
		for range rapid.IntRange(0, 20).Draw(t, "changes") {
			var c capture.Change
			from, to, v := small.Draw(t, "from"), small.Draw(t, "to"), small.Draw(t, "value")
			if old, ok := now[from]; ok {
				c.Old = image(from, old)
				delete(now, from)
			}
			if _, taken := now[to]; !taken {
				c.New, now[to] = image(to, v), v
			}
			changes = append(changes, c)
		}
		got, err := rolledBack(now, rapid.Permutation(changes).Draw(t, "order"))
		if err != nil || !maps.Equal(got, then) {
			t.Fatalf("rolled back to %v, want %v; error %v", got, then, err)
		}
	})
}

func TestChangesThatDoNotFitTheAnswerAreAReset(t *testing.T) {
	for name, changes := range map[string][]capture.Change{
		"an insert of a missing row":    {{New: image(2, 0)}},
		"an insert of other values":     {{New: image(1, 9)}},
		"a delete of a row still there": {{Old: image(1, 0)}},
		"one row inserted twice":        {{New: image(1, 0)}, {New: image(1, 0)}},
		"one key deleted twice":         {{Old: image(2, 0)}, {Old: image(2, 1)}},
	} {
		if _, err := rolledBack(map[int64]int64{1: 0}, changes); !errors.Is(err, capture.ErrReset) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}
