//go:build linux

package soak

import (
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// process is one of the run's mediator processes. It outlasts kills and restarts, each of
// which begins a new life.
type process struct {
	name, dsn string
	// stored is set if it has a store, and history if it keeps snapshots.
	stored, history bool
	// proxies has nil for SQLite.
	proxies [members]*harness.Proxy
	life    atomic.Pointer[life]
}

// life is a process from its start to its end.
type life struct {
	cmd    *exec.Cmd
	client *rpc.Client
	// unopened is its usage before sql.Open.
	unopened Usage
	// builds is how often its indexes were built, when last asked.
	builds int

	mu sync.Mutex
	// seen holds what each index has shown, and under "" what the process wrote.
	seen map[string]floors
}

var errHung = errors.New("the call outlived its context")

func (l *life) call(method string, argument, result any) error {
	select {
	case done := <-l.client.Go("Child."+method, argument, result, nil).Done:
		return done.Error
	case <-time.After(statementTimeout + patience):
		return errHung
	}
}

func (l *life) do(method string) error { return l.call(method, None(true), new(None)) }

func (l *life) query(query string) (*Answer, error) {
	a := &Answer{}
	return a, l.call("Query", query, a)
}

func (l *life) usage() (u Usage, err error) {
	err = l.call("Usage", None(true), &u)
	return u, err
}

func (l *life) kill() {
	_ = l.cmd.Process.Kill() // It may have ended.
	_ = l.cmd.Wait()
	l.client.Close()
}

// start defines indexes and snapshots, unless the store has them.
func (p *process) start() error {
	l := &life{cmd: exec.Command(os.Args[0]), seen: map[string]floors{}}
	l.cmd.Env, l.cmd.Stderr = append(os.Environ(), childVariable+"=1", "GORACE=halt_on_error=1"), os.Stderr
	l.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	in, err1 := l.cmd.StdinPipe()
	out, err2 := l.cmd.StdoutPipe()
	if err := errors.Join(err1, err2, l.cmd.Start()); err != nil {
		return err
	}
	l.client = rpc.NewClient(pipes{out, in})
	l.unopened, err1 = l.usage()
	err := errors.Join(err1, l.call("Open", p.dsn, new(None)))
	if err == nil && (!p.stored || p.life.Load() == nil) {
		err = p.define(l)
	}
	p.life.Store(l)
	return err
}

func (p *process) define(l *life) error {
	var statements []string
	for _, ix := range indexes {
		statements = append(statements, "CREATE JOIN INDEX IF NOT EXISTS "+ix.name+" ON "+ix.from()+ix.include)
	}
	for _, name := range memberNames {
		if p.history {
			statements = append(statements, "CREATE SNAPSHOT OF "+name+" (heads, items) WITH (history = on, keep = 4)")
		}
	}
	for _, statement := range statements {
		if _, err := l.query(statement); err != nil {
			return fmt.Errorf("%.40s: %w", statement, err)
		}
	}
	return nil
}

// healthy says why an index is not ready, with all commits before since. It
// also returns the number of builds that are new. Asking wakes nothing.
func (l *life) healthy(since time.Time) (newBuilds int, err error) {
	elapsed := time.Since(since).Milliseconds()
	a, err := l.query("SELECT builds, state, coalesce(staleness_ms, 0), name, error FROM mediator.indexes")
	if err != nil {
		return 0, err
	}
	if len(a.Rows) != len(indexes) {
		return 0, fmt.Errorf("the indexes are %s", strings.Join(a.Rows, ", "))
	}
	total := 0
	for _, row := range a.Rows {
		var builds int
		var state string
		var staleness int64
		if _, bad := fmt.Sscan(row, &builds, &state, &staleness); bad != nil || state != "ready" || staleness >= elapsed {
			err = fmt.Errorf("an index is not ready: %s", row)
		}
		total += builds
	}
	newBuilds, l.builds = total-l.builds, total
	return newBuilds, err
}

func (l *life) floors(index string) floors {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.seen[index]
}

func (l *life) raise(index string, f floors) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen[index] = l.seen[index].max(f)
}
