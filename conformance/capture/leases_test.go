//go:build unix

package capture

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/testhook"
)

const leaseHeld = "the lease is held"

// leaseHolder is a child process with an index and a history on short leases.
type leaseHolder struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

// runAsLeaseHolder does the child's work and returns true, if this process is the child.
func runAsLeaseHolder(t *testing.T) bool {
	m, isChild := harness.OpenAsChild(t)
	if !isChild {
		return false
	}
	defer m.SetHooks(testhook.Hooks{Lease: 500 * time.Millisecond})()
	m.Exec(t, fixture.FamilyIndex)
	m.TakeSnapshot(t, "away (child)"+harness.WithHistory)
	fmt.Println(leaseHeld)
	_, err := io.ReadAll(os.Stdin)
	harness.Check(t, err)
	fixture.Family{Mediator: m}.ExpectChildren(t, "20", "30")
	m.TakeSnapshot(t, "away (child)"+harness.WithHistory)
	m.Exec(t, "DELETE FROM away.child WHERE id = 20")
	m.Expect(t, fixture.ChildRows+harness.ExactlyAt(m.MarkTick(t, "away (child)")), "30").ExpectRefresh(t, "away", "exact")
	return true
}

func startLeaseHolder(t *testing.T, f fixture.Family, options string) leaseHolder {
	test, _, _ := strings.Cut(t.Name(), "/")
	l := leaseHolder{Cmd: exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")}
	l.Env = append(os.Environ(), fmt.Sprintf("%s=home=%s; away=%s; %s", harness.ChildDSN, f.Home.URL, f.Away.URL, options))
	output, err := l.StdoutPipe()
	harness.Check(t, err)
	l.output = bufio.NewReader(output)
	l.input, err = l.StdinPipe()
	harness.Check(t, err)
	harness.Check(t, l.Start())
	if line, _ := l.output.ReadString('\n'); strings.TrimSpace(line) != leaseHeld {
		t.Fatalf("the child: %s%s", line, l.finish())
	}
	return l
}

// finish lets the child go on to its end, and returns what it has printed.
func (l leaseHolder) finish() string {
	l.input.Close()
	output, _ := io.ReadAll(l.output)
	return fmt.Sprint(string(output), l.Wait())
}

func TestCaptureOfAKilledProcessGoes(t *testing.T) {
	t.Parallel()
	if runAsLeaseHolder(t) {
		return
	}
	// With these kinds for the children, the parents are in SQLite and in PostgreSQL, so all
	// three are covered.
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		harness.ForStores(t, func(t *testing.T, store string) {
			f := fixture.NewFamily(t, k, "")
			child := startLeaseHolder(t, f, harness.ShortRetention+"; "+store)
			harness.Check(t, child.Process.Kill())
			if output := child.finish(); !strings.Contains(output, "killed") {
				t.Fatalf("the child: %s", output)
			}
			f.Away.Exec(t, fixture.AddEd)
			f.Away.Direct().Expect(t, "SELECT count(*) FROM "+k.LogTable, "1")

			f.AwaitExpiry(t)
			f.Away.Exec(t, "DELETE FROM child WHERE id = 10")
			if store != "" {
				fixture.Family{Mediator: harness.Open(t, store, f.Home, f.Away)}.ExpectChildren(t, "20", "30")
			}
		})
	})
}

func TestExpirySparesTheCaptureOfTheLiving(t *testing.T) {
	t.Parallel()
	if runAsLeaseHolder(t) {
		return
	}
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.ShortRetention)
		const pets = "home.parent p JOIN away.pet ON pet.pid = p.id"
		f.Away.Exec(t, "CREATE TABLE pet (id integer PRIMARY KEY, pid integer)")
		child := startLeaseHolder(t, f, harness.RarePolls)
		harness.Check(t, child.Process.Kill())
		child.finish()
		stale := f.Away.Installed(t)

		f.Exec(t, "CREATE JOIN INDEX pets ON "+pets)
		harness.Eventually(t, "the child's triggers go", func() string {
			left := strings.Join(f.Away.Installed(t), " ")
			for _, name := range stale {
				if harness.TriggerName.MatchString(name) && strings.Contains(left, name) {
					return name
				}
			}
			return ""
		})
		f.Away.Exec(t, "INSERT INTO pet VALUES (7, 1)")
		f.Indexed().Expect(t, "SELECT pet.id FROM "+pets, "7")
		if builds := f.Counter(t, "pets", "builds"); builds != 1 {
			t.Errorf("%d builds; expiry broke another index", builds)
		}
	})
}

func TestProcessThatWasPausedPastItsLeaseHeals(t *testing.T) {
	t.Parallel()
	if runAsLeaseHolder(t) {
		return
	}
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		child := startLeaseHolder(t, f, harness.RarePolls)
		harness.Check(t, child.Process.Signal(syscall.SIGSTOP))
		f.AwaitExpiry(t)
		f.Away.Exec(t, fixture.AddEd, "DELETE FROM child WHERE id = 10")
		harness.Check(t, child.Process.Signal(syscall.SIGCONT))
		if output := child.finish(); !strings.Contains(output, "PASS") {
			t.Fatalf("the child: %s", output)
		}
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}

func TestProcessThatWasCutOffPastItsLeaseHeals(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.ServerKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		far, p := f.Away.Proxied(t)
		f.Mediator = harness.Open(t, "mediator.poll=10ms", f.Home, far)
		f.Exec(t, fixture.FamilyIndex)
		p.Cut()
		f.Away.Exec(t, "UPDATE "+strings.Replace(k.LogTable, "log", "lease", 1)+" SET expires = 0")
		harness.Check(t, harness.Open(t, harness.ShortRetention, f.Away).DB.Ping())
		f.Away.Direct().Await(t, k.InstalledQuery)
		f.Away.Exec(t, fixture.AddEd)

		p.Resume()
		f.Await(t, "SELECT state, builds FROM mediator.indexes", "ready|2")
		f.Away.Exec(t, "DELETE FROM child WHERE id = 10")
		f.ExpectChildren(t, "20", "30")
	})
}
