package snapshot

import (
	"fmt"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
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

func expectNoTraffic(t testing.TB, a harness.Answer) {
	t.Helper()
	for name, traffic := range a.Report.Members {
		if traffic.Rows > 0 {
			t.Errorf("member %s gave %d rows, want none", name, traffic.Rows)
		}
	}
}

// expectUse checks that s was read as it stood, in a band.
func expectUse(t testing.TB, a harness.Answer, member string, s harness.Snapshot, band string) {
	t.Helper()
	if use := a.Use(t, member); use.ID != s.ID || !use.TakenAt.Equal(s.At) || use.Band != band || use.Refresh != "" {
		t.Errorf("read %+v, want snapshot %d of %s in the band %q", use, s.ID, s.At, band)
	}
}
