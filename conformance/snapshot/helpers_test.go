package snapshot

import (
	"fmt"
	"testing"
	"time"
)

// band gives icb or ocb the width that just reaches a distance from the cut.
func band(key string, distance time.Duration) string {
	return fmt.Sprintf("%s = '%dus'", key, 2*distance.Abs().Microseconds())
}

func expectTime(t testing.TB, what string, got, want time.Time) {
	t.Helper()
	if !got.Equal(want) {
		t.Errorf("%s is %s, want %s", what, got.UTC(), want.UTC())
	}
}
