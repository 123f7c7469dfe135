//go:build linux

package soak

import (
	"errors"
	"flag"
	"os"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// Allowances for what a process holds at the end, beyond twice that at the start.
const (
	spareGoroutines = 20
	spareHeap       = 8 << 20
)

var heapProfile = flag.String("soak.heap", "", "a file for the profile of the survivor's heap at the end")

// measure records what the survivor holds.
func (r *run) measure(when string) Usage {
	u, err := r.processes[survivor].life.Load().usage()
	harness.Check(r.t, err)
	r.figures.count("survivor "+when, "goroutines", u.Goroutines)
	r.figures.count("survivor "+when, "KiB of heap", int(u.Heap>>10))
	return u
}

func (r *run) expect(what string, try func() error) {
	if err := eventually(try); err != nil {
		r.violation("leak", "%s: %v", what, err)
	}
}

// checkGrowth runs once the load has stopped.
func (r *run) checkGrowth(start Usage) {
	end := r.measure("at the end")
	if *heapProfile != "" {
		harness.Check(r.t, os.WriteFile(*heapProfile, end.Profile, 0o600))
	}
	if end.Goroutines > 2*start.Goroutines+spareGoroutines || end.Heap > 2*start.Heap+spareHeap {
		r.violation("leak", "from %d goroutines and %d bytes to %d and %d\n%s", start.Goroutines, start.Heap, end.Goroutines, end.Heap, end.Stacks)
	}
	for _, m := range r.members {
		// SQLite's log keeps one row, as its watermark.
		r.expect("rows in the log of "+m.name, func() error { return expectNone(m.db, "SELECT tag FROM "+m.prefix+"log LIMIT 100 OFFSET 1") })
	}
}

// shutDown closes the processes, and checks that nothing of them is left.
func (r *run) shutDown() {
	for at, p := range r.processes {
		if at == survivor {
			r.expireLeases()
		}
		l := p.life.Load()
		if err := errors.Join(p.undefine(l), l.do("Close")); err != nil {
			r.violation("failed close", "%s: %v", p.name, err)
		}
		r.expect("goroutines of "+p.name, func() error {
			u, err := l.usage()
			if err == nil && u.Goroutines > l.unopened.Goroutines {
				return errors.New(u.Stacks)
			}
			return err
		})
	}
	for _, m := range r.members {
		r.expect("capture's objects in "+m.name, func() error { return expectNone(m.db, m.objects) })
		m.db.Close()
		if m.server != nil {
			r.expect("connections to "+m.name, func() error { return expectNone(m.server.admin, m.connections) })
		}
	}
}

// undefine drops what a store would keep.
func (p *process) undefine(l *life) error {
	if !p.stored {
		return nil
	}
	var failures []error
	for _, ix := range indexes {
		_, err := l.query("DROP JOIN INDEX " + ix.name)
		failures = append(failures, err)
	}
	for _, name := range memberNames {
		_, err := l.query("DROP SNAPSHOTS OF " + name)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

// expireLeases stands for the minutes in which the leases of killed processes
// run out. The survivor must renew its own and remove the others.
func (r *run) expireLeases() {
	for _, m := range r.members {
		r.expect("leases in "+m.name, func() error { return execAll(m.db, "UPDATE "+m.prefix+"lease SET expires = 0") })
		r.expect("leases in "+m.name, func() error { return expectNone(m.db, "SELECT holder FROM "+m.prefix+"lease WHERE expires = 0") })
	}
}
