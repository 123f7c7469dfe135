package harness

import (
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mediator/mediator/driver"
)

// Patience turns a hang into a failure. No test depends on being faster.
const Patience = 90 * time.Second

// Check ends the test if err is not nil.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ExpectError matches err with each pattern, ignoring case.
func ExpectError(t testing.TB, what string, err error, patterns ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("%s\nsucceeded, want an error matching %q", what, patterns)
		return
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?is)" + pattern).MatchString(err.Error()) {
			t.Errorf("%s\nerror %q does not match %q", what, err, pattern)
		}
	}
}

// ExpectText matches text with each pattern, ignoring case.
func ExpectText(t testing.TB, text string, patterns ...string) {
	t.Helper()
	ExpectError(t, "the output", errors.New(text), patterns...)
}

// ExpectPrinted compares a value, as fmt prints it, with want.
func ExpectPrinted(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// Eventually calls complaint until it returns "", and ends the test with the last
// complaint if that takes too long.
func Eventually(t testing.TB, what string, complaint func() string) {
	t.Helper()
	deadline := time.Now().Add(Patience / 3)
	for last := complaint(); last != ""; last = complaint() {
		if time.Now().After(deadline) {
			t.Fatalf("%s\nstill: %s", what, last)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// AwaitFlag waits until flag is set.
func AwaitFlag(t *testing.T, what string, flag *atomic.Bool) {
	t.Helper()
	Eventually(t, what, func() string {
		if flag.Load() {
			return ""
		}
		return "waiting"
	})
}

// Affects returns a function that takes the results of an Exec call, and checks
// its count of rows.
func Affects(t *testing.T, want int64) func(sql.Result, error) {
	return func(result sql.Result, err error) {
		t.Helper()
		Check(t, err)
		if got, err := result.RowsAffected(); got != want {
			t.Errorf("%d rows affected (%v), want %d", got, err, want)
		}
	}
}

// ExpectRowsFetched checks how many rows each named member gave.
func ExpectRowsFetched(t *testing.T, report driver.Report, want map[string]int) {
	t.Helper()
	for name, rows := range want {
		if got := report.Members[name].Rows; got != rows {
			t.Errorf("member %s gave %d rows, want %d", name, got, rows)
		}
	}
}
