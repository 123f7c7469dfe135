package txn

import (
	"context"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

func tornAnswers(t *testing.T, b fixture.Books, c harness.Client) []string {
	r := harness.Reader{Answers: 150, Read: func(ctx context.Context) (string, error) { return fixture.ReadBooks(ctx, c) }}
	return harness.UnderLoad(t, []func() error{b.Write, b.Write, b.Write}, []harness.Reader{r, r})
}

func TestLivePlanSeesOneStateOfAMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		harness.ExpectNoViolations(t, tornAnswers(t, b, b.Live()))
	})
}

func TestUncapturedTableBesideAnIndexIsNotTorn(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		b := fixture.NewBooks(t, k)
		b.Exec(t, "CREATE JOIN INDEX debits ON "+fixture.DebitJoin+" INCLUDE (*)")
		harness.ExpectNoViolations(t, tornAnswers(t, b, b.Within("1h")))
	})
}

func TestIndexSeesOneStateOfAMember(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		harness.ExpectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string {
			b := fixture.NewBooks(t, k)
			// Debits come from the index and credits from the member, so only
			// scrubbing makes them agree.
			b.Exec(t, "CREATE JOIN INDEX bookings ON "+fixture.BooksJoin+" INCLUDE (d.amount)")
			hooks := testhook.Hooks{NoScrub: noScrub}
			if noScrub {
				hooks.BeforeFetch = func(testhook.Fetch) { time.Sleep(2 * harness.WriterPause) }
			}
			defer b.SetHooks(hooks)()
			return tornAnswers(t, b, b.Indexed().Within("1h"))
		})
	})
}
