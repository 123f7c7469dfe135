package harness

import (
	"slices"
	"testing"
)

func TestSampleFollowsTheSeedAndIsWholeInALongRun(t *testing.T) {
	cases := make([]int, 100)
	for i := range cases {
		cases[i] = i
	}
	t.Setenv("MEDIATOR_TEST_LONG", "")
	t.Setenv("MEDIATOR_TEST_SEED", "1")
	first := Sample(t, 10, cases)
	if len(first) != 10 || !slices.IsSorted(first) {
		t.Errorf("the sample is %v, want 10 cases in order", first)
	}
	if again := Sample(t, 10, cases); !slices.Equal(again, first) {
		t.Errorf("one seed gives %v and then %v", first, again)
	}
	t.Setenv("MEDIATOR_TEST_SEED", "2")
	if other := Sample(t, 10, cases); slices.Equal(other, first) {
		t.Errorf("two seeds give the same sample %v", first)
	}
	t.Setenv("MEDIATOR_TEST_LONG", "1")
	if all := Sample(t, 10, cases); !slices.Equal(all, cases) {
		t.Errorf("a long run gets only %v", all)
	}
}
