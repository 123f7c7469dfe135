package memory

import (
	"runtime/debug"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestDefaultIsThreeQuartersOfGoMemoryLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(4 << 30))
	if got := Default(); got != 3<<30 {
		t.Errorf("the default is %d, want %d", got, int64(3<<30))
	}
}

func TestLeastOfSkipsSourcesThatFail(t *testing.T) {
	failing := func() (uint64, error) { return 0, memlimit.ErrNoLimit }
	for name, c := range map[string]struct {
		container, machine memlimit.Provider
		want               int64
	}{
		"small container": {memlimit.Limit(100), memlimit.Limit(800), 100},
		"small machine":   {memlimit.Limit(800), memlimit.Limit(100), 100},
		"no container":    {failing, memlimit.Limit(800), 800},
		"nothing known":   {failing, failing, unlimited},
	} {
		if got := leastOf(c.container, c.machine); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
