package trigger_test

import (
	"errors"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/capture/trigger"
)

func TestPaceFindsAPieceThatATimeoutAllows(t *testing.T) {
	t.Parallel()
	const total, fits = 1000, 20
	var pace trigger.Pace
	for attempt := 1; attempt <= 4; attempt++ {
		left := total
		err := pace.Run(func(rows int) (bool, error) {
			if rows > fits {
				time.Sleep(10 * time.Millisecond)
				return false, errors.New("timeout")
			}
			left -= rows
			return left > 0, nil
		})
		if err == nil && left <= 0 {
			return
		}
	}
	t.Error("four attempts have not finished the work")
}
