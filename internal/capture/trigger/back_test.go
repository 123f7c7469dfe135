package trigger_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
)

// The fault run does this with real crashes and dumps.
func TestCaptureNoticesAMemberThatWentBackAndOn(t *testing.T) {
	eachCapture(t, func(r *captureRig) {
		r.create("t")
		r.install("a", "t")
		r.agree("UPDATE t SET v = 11 WHERE id = 1")
		_, before := trigger.ParseCounted(r.position)
		r.agree("UPDATE t SET v = 12 WHERE id = 1")
		switch r.kind {
		case "postgres":
			r.position += "1" // It is of another life.
		case "mysql":
			r.exec(fmt.Sprint("DELETE FROM _mediator_log WHERE batch > ", before), fmt.Sprint("UPDATE _mediator_state SET head = ", before))
		default:
			r.exec("DELETE FROM _mediator_log WHERE id >= (SELECT max(id) - 1 FROM _mediator_log)")
		}
		other := r.process(member.Spec{})
		other.install("b", "t")
		other.agree("UPDATE t SET v = 21 WHERE id = 2", "UPDATE t SET v = 22 WHERE id = 2", "UPDATE t SET v = 23 WHERE id = 2")
		if _, err := r.scrubbed(r.watches[0]); err == nil || !strings.Contains(err.Error(), "restored") {
			r.Errorf("the fence gave %v", err)
		}
		r.resets(true)
	})
}
