package memory

import (
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// unlimited stands for a limit that is not set, or that cannot be read.
const unlimited = 1 << 60

// Default returns the bound for when none is set. It is three quarters of GOMEMLIMIT
// or, without that, of the lesser of the container's and the machine's memory.
func Default() int64 {
	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		limit = leastOf(memlimit.FromCgroup, memlimit.FromSystem)
	}
	return limit / 4 * 3
}

// leastOf returns the least limit that the sources know. A source that fails sets no limit.
func leastOf(sources ...memlimit.Provider) int64 {
	least := uint64(unlimited)
	for _, source := range sources {
		if limit, err := source(); err == nil && limit > 0 {
			least = min(least, limit)
		}
	}
	return int64(least)
}
