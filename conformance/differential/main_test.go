package differential

import (
	"runtime/debug"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestMain(m *testing.M) {
	// Planning makes much garbage beside a small heap, so collecting it took a quarter of a run.
	debug.SetGCPercent(800)
	harness.Main(m)
}
