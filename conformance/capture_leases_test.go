//go:build unix

package conformance

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mediator/mediator/internal/testhook"
)

const leaseHeld = "the lease is held"

var triggerName = regexp.MustCompile(`^_mediator_[a-z0-9]{16}_`)

// leaser is a child process with an index and a history on short leases.
type leaser struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

// playLeaser reports whether this process is a leaser, and then plays its part.
func playLeaser(t *testing.T) bool {
	m, isChild := openAsChild(t)
	if !isChild {
		return false
	}
	defer m.setHooks(testhook.Hooks{Lease: 500 * time.Millisecond})()
	m.exec(t, familyIndex)
	m.take(t, "away (child)"+withHistory)
	fmt.Println(leaseHeld)
	_, err := io.ReadAll(os.Stdin)
	check(t, err)
	family{mediator: m}.expectChildren(t, "20", "30")
	m.take(t, "away (child)"+withHistory)
	m.exec(t, "DELETE FROM away.child WHERE id = 20")
	m.expect(t, childRows+exactlyAt(m.mark(t, "away (child)")), "30").expectRefresh(t, "away", "exact")
	return true
}

func (f family) startLeaser(t *testing.T, options string) leaser {
	test, _, _ := strings.Cut(t.Name(), "/")
	l := leaser{Cmd: exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+test+"$")}
	l.Env = append(os.Environ(), fmt.Sprintf("%s=home=%s; away=%s; %s", childDSN, f.home.URL, f.away.URL, options))
	output, err := l.StdoutPipe()
	check(t, err)
	l.output = bufio.NewReader(output)
	l.input, err = l.StdinPipe()
	check(t, err)
	check(t, l.Start())
	if line, _ := l.output.ReadString('\n'); strings.TrimSpace(line) != leaseHeld {
		t.Fatalf("the child: %s%s", line, l.finish())
	}
	return l
}

// finish lets the child go on to its end, and returns what it has printed.
func (l leaser) finish() string {
	l.input.Close()
	output, _ := io.ReadAll(l.output)
	return fmt.Sprint(string(output), l.Wait())
}

// awaitExpiry runs a process that captures nothing, until the members hold no capture.
func (f family) awaitExpiry(t *testing.T) {
	t.Helper()
	m := open(t, shortRetention, f.home, f.away)
	check(t, m.db.Ping())
	for _, mem := range []member{f.home, f.away} {
		mem.direct().await(t, mem.kind.installed)
	}
	check(t, m.db.Close())
}

func TestCaptureOfAKilledProcessGoes(t *testing.T) {
	t.Parallel()
	if playLeaser(t) {
		return
	}
	// The home of these children is in SQLite and in PostgreSQL.
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		forStores(t, func(t *testing.T, store string) {
			f := newFamily(t, k, "")
			child := f.startLeaser(t, shortRetention+"; "+store)
			check(t, child.Process.Kill())
			if output := child.finish(); !strings.Contains(output, "killed") {
				t.Fatalf("the child: %s", output)
			}
			f.away.Exec(t, addEd)
			f.away.direct().expect(t, "SELECT count(*) FROM "+k.log, "1")

			f.awaitExpiry(t)
			f.away.Exec(t, "DELETE FROM child WHERE id = 10")
			if store != "" {
				family{mediator: open(t, store, f.home, f.away)}.expectChildren(t, "20", "30")
			}
		})
	})
}

func TestExpirySparesTheCaptureOfTheLiving(t *testing.T) {
	t.Parallel()
	if playLeaser(t) {
		return
	}
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, shortRetention)
		const pets = "home.parent p JOIN away.pet ON pet.pid = p.id"
		f.away.Exec(t, "CREATE TABLE pet (id integer PRIMARY KEY, pid integer)")
		child := f.startLeaser(t, rarePolls)
		check(t, child.Process.Kill())
		child.finish()
		stale := f.away.installed(t)

		f.exec(t, "CREATE JOIN INDEX pets ON "+pets)
		eventually(t, "the child's triggers go", func() string {
			left := strings.Join(f.away.installed(t), " ")
			for _, name := range stale {
				if triggerName.MatchString(name) && strings.Contains(left, name) {
					return name
				}
			}
			return ""
		})
		f.away.Exec(t, "INSERT INTO pet VALUES (7, 1)")
		f.indexed().expect(t, "SELECT pet.id FROM "+pets, "7")
		if builds := f.counter(t, "pets", "builds"); builds != 1 {
			t.Errorf("%d builds; expiry broke another index", builds)
		}
	})
}

func TestProcessThatWasPausedPastItsLeaseHeals(t *testing.T) {
	t.Parallel()
	if playLeaser(t) {
		return
	}
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		child := f.startLeaser(t, rarePolls)
		check(t, child.Process.Signal(syscall.SIGSTOP))
		f.awaitExpiry(t)
		f.away.Exec(t, addEd, "DELETE FROM child WHERE id = 10")
		check(t, child.Process.Signal(syscall.SIGCONT))
		if output := child.finish(); !strings.Contains(output, "PASS") {
			t.Fatalf("the child: %s", output)
		}
		expectNothingInstalled(t, f.home, f.away)
	})
}

func TestProcessThatWasCutOffPastItsLeaseHeals(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		far, p := f.away.proxied(t)
		f.mediator = open(t, "mediator.poll=10ms", f.home, far)
		f.exec(t, familyIndex)
		p.stop()
		f.away.Exec(t, "UPDATE "+strings.Replace(k.log, "log", "lease", 1)+" SET expires = 0")
		check(t, open(t, shortRetention, f.away).db.Ping())
		f.away.direct().await(t, k.installed)
		f.away.Exec(t, addEd)

		p.resume()
		f.await(t, "SELECT state, builds FROM mediator.indexes", "ready|2")
		f.away.Exec(t, "DELETE FROM child WHERE id = 10")
		f.expectChildren(t, "20", "30")
	})
}
