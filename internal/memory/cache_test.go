package memory

import (
	"math"
	"testing"
)

func TestCacheKeepsWhatIsUsedWithinItsBounds(t *testing.T) {
	for name, bounds := range map[string]struct{ entries, bytes int }{
		"entries": {10, math.MaxInt},
		"bytes":   {math.MaxInt, 1000},
	} {
		b := NewBudget(1 << 30)
		c := NewCache[int, int](b, name, bounds.entries, bounds.bytes)
		c.Put(0, 42, 100)
		for key := 1; key < 100; key++ {
			c.Put(key, key, 100)
			v, fresh, known := c.Get(0)
			if !known || v != 42 || b.Used() > 1000 {
				t.Fatalf("%s: after %d entries the used one is %d, and %d bytes are charged", name, key, v, b.Used())
			}
			if !fresh {
				c.Put(0, v, 100)
			}
		}
		if _, _, known := c.Get(1); known {
			t.Errorf("%s: an unused entry is still kept", name)
		}
	}
}

func TestCacheTurnsOverInAFullBudgetAndGivesWay(t *testing.T) {
	b := NewBudget(1000)
	c := NewCache[int, int](b, "numbers", math.MaxInt, math.MaxInt)
	for key := range 100 {
		c.Put(key, key, 100)
		if b.Used() > b.Limit() {
			t.Fatalf("%d bytes are charged", b.Used())
		}
	}
	if _, _, known := c.Get(99); !known {
		t.Error("the newest entry is not kept")
	}
	if err := b.Kept().Grow("an index", 1000); err != nil {
		t.Fatal(err)
	}
	if _, _, known := c.Get(99); known || c.Admit(1) {
		t.Error("the cache holds room that an index has taken")
	}
}
