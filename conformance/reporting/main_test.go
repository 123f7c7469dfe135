package reporting

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
