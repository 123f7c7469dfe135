package harness

import (
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
)

// Seed is the number in MEDIATOR_TEST_SEED, or else 1. It picks every sample.
func Seed() uint64 {
	seed, err := strconv.ParseUint(os.Getenv("MEDIATOR_TEST_SEED"), 10, 64)
	if err != nil {
		return 1
	}
	return seed
}

// Sample returns n of the cases, in their order. The choice depends only on the
// test's name and the Seed, so a failure repeats. It returns all of them if
// MEDIATOR_TEST_LONG is set, as under "make test-long".
func Sample[T any](t testing.TB, n int, cases []T) []T {
	if os.Getenv("MEDIATOR_TEST_LONG") != "" || n >= len(cases) {
		return cases
	}
	name := crc32.ChecksumIEEE([]byte(t.Name()))
	chosen := rand.New(rand.NewPCG(Seed(), uint64(name))).Perm(len(cases))[:n]
	slices.Sort(chosen)
	sample := make([]T, n)
	for i, at := range chosen {
		sample[i] = cases[at]
	}
	return sample
}
