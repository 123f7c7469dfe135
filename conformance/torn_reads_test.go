package conformance

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/testhook"
)

// Debits and credits live in one member, but only another member's links pair
// them, so no single join in their member can read both. Every commit keeps all
// their amounts equal.
const (
	debitJoin = "books.debit d JOIN links.link l ON l.debit_id = d.id"
	booksJoin = debitJoin + " JOIN books.credit c ON c.id = l.credit_id"
	bookings  = 4
)

type books struct {
	mediator
	books member
}

func newBooks(t *testing.T, k *kind) books {
	m := newMember(t, "books", k,
		"CREATE TABLE debit (id integer PRIMARY KEY, amount integer)",
		"CREATE TABLE credit (id integer PRIMARY KEY, amount integer)")
	m.fill(t, "debit", bookings, "n, 0")
	m.fill(t, "credit", bookings, "n + 100, 0")
	links := newMember(t, "links", k.other(), "CREATE TABLE link (debit_id integer PRIMARY KEY, credit_id integer)")
	links.fill(t, "link", bookings, "n, n + 100")
	return books{open(t, "", m, links), m}
}

// write locks the first debit before the others, so writers cannot deadlock.
func (b books) write() error {
	return b.books.commit("UPDATE debit SET amount = amount + 1 WHERE id = 1",
		"UPDATE debit SET amount = amount + 1 WHERE id > 1", "UPDATE credit SET amount = amount + 1")
}

func readBooks(ctx context.Context, c client) (violation string, err error) {
	a, err := c.try(ctx, "SELECT d.amount, c.amount FROM "+booksJoin)
	if err != nil {
		return "", err
	}
	amounts := map[string]bool{}
	for amount := range strings.SplitSeq(strings.Join(a.rows, "|"), "|") {
		amounts[amount] = true
	}
	if len(a.rows) != bookings || len(amounts) != 1 {
		return fmt.Sprintf("plan %s gave the torn answer %q", a.report.Plan, a.rows), nil
	}
	return "", nil
}

func (b books) tornAnswers(t *testing.T, c client) []string {
	r := reader{150, func(ctx context.Context) (string, error) { return readBooks(ctx, c) }}
	return underLoad(t, []func() error{b.write, b.write, b.write}, []reader{r, r})
}

func TestLivePlanSeesOneStateOfAMember(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		b := newBooks(t, k)
		expectNoViolations(t, b.tornAnswers(t, b.live()))
	})
}

func TestUncapturedTableBesideAnIndexIsNotTorn(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		b := newBooks(t, k)
		b.exec(t, "CREATE JOIN INDEX debits ON "+debitJoin+" INCLUDE (*)")
		expectNoViolations(t, b.tornAnswers(t, b.within("1h")))
	})
}

func TestIndexSeesOneStateOfAMember(t *testing.T) {
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		expectScrubbingToMatter(t, func(t *testing.T, noScrub bool) []string {
			b := newBooks(t, k)
			// Debits come from the index and credits from the member, so only
			// scrubbing makes them agree.
			b.exec(t, "CREATE JOIN INDEX bookings ON "+booksJoin+" INCLUDE (d.amount)")
			hooks := testhook.Hooks{NoScrub: noScrub}
			if noScrub {
				hooks.BeforeFetch = func(testhook.Fetch) { time.Sleep(2 * writerPause) }
			}
			defer b.setHooks(hooks)()
			return b.tornAnswers(t, b.indexed().within("1h"))
		})
	})
}
