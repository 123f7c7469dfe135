//go:build linux

package soak

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// fault is one kind of harm to one target. It has ended when strike returns.
type fault struct {
	kind, target string
	strike       func(*rand.Rand) error
}

func (r *run) faults() (all []fault) {
	for _, p := range r.processes[:survivor] {
		all = append(all, fault{"kill process", p.name, func(*rand.Rand) error { return r.killProcess(p) }})
	}
	all = append(all, fault{"prune", "all", r.prune})
	for at, m := range r.members {
		add := func(kind string, strike func(*rand.Rand, int) error) {
			all = append(all, fault{kind, m.name, func(random *rand.Rand) error { return strike(random, at) }})
		}
		add("truncate", r.truncate)
		add("alter table", r.alter)
		add("drop table", r.dropTable)
		add("drop trigger", r.dropTrigger)
		add("restore", func(random *rand.Rand, at int) error { return r.restore(random, at, false) })
		add("restore and write", func(random *rand.Rand, at int) error { return r.restore(random, at, true) })
		add("bulk write", r.bulkWrite)
		if m.plainDump != nil {
			add("restore by default", r.restoreByDefault)
		}
		if m.server != nil {
			add("long transaction", r.longTransaction)
			add("statement timeout", r.timeOut)
			add("kill server", r.killServer)
			add("cut", func(random *rand.Rand, at int) error { return r.disturb(random, at, "cut", (*harness.Proxy).Cut) })
			add("stall", func(random *rand.Rand, at int) error { return r.disturb(random, at, "stall", (*harness.Proxy).Stall) })
		}
	}
	return slices.DeleteFunc(all, func(f fault) bool { return !r.chosen.MatchString(f.kind + " " + f.target) })
}

// outage is a time when a process could not reach a member.
type outage struct {
	fault string
	until time.Time
}

type route struct {
	*process
	member int
}

// sever applies harm to the proxies between the processes and a member, until mend is
// called.
func (r *run) sever(fault string, processes []*process, at int, harm func(*harness.Proxy)) (mend func()) {
	set := func(until time.Time, do func(*harness.Proxy)) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, p := range processes {
			r.severances[route{p, at}] = outage{fault, until}
			if p.proxies[at] != nil {
				do(p.proxies[at])
			}
		}
	}
	set(never, harm)
	return func() { set(time.Now(), (*harness.Proxy).Resume) }
}

// severed names the fault that explains the failure of a statement begun then.
func (r *run) severed(p *process, at int, began time.Time) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.severances[route{p, at}]; !s.until.Before(began) {
		return s.fault
	}
	return ""
}

func (r *run) disturb(random *rand.Rand, at int, fault string, harm func(*harness.Proxy)) error {
	defer r.sever(fault, r.processes[random.IntN(len(r.processes)):], at, harm)()
	time.Sleep(time.Duration(random.Int64N(int64(r.longestOutage))))
	return nil
}

func (r *run) killProcess(p *process) error {
	for at := range r.members {
		defer r.sever("process killed", []*process{p}, at, func(*harness.Proxy) {})()
	}
	p.life.Load().kill()
	return p.start()
}

// killServer lets the application back in first, so that its writes take the
// places in the log of those that were lost.
func (r *run) killServer(random *rand.Rand, at int) error {
	m := r.members[at]
	m.outages.Add(1)
	defer r.sever("server killed", r.processes, at, func(p *harness.Proxy) {
		m.server.kill()
		p.Cut()
	})()
	m.writing.Lock()
	defer m.writing.Unlock()
	defer m.outages.Add(1)
	if err := m.server.start(); err != nil {
		return err
	}
	m.forgetConnections()
	for lane := range lanes {
		if s, err := m.read(m.db, lane); err == nil && !m.unsure[lane] && s != m.lanes[lane].last() {
			r.figures.count("upkeep", "lanes that lost acknowledged commits in a kill", 1)
		}
	}
	return errors.Join(r.writeAhead(random, m, m.db), m.settleAll())
}

func (m *member) forgetConnections() {
	m.db.SetMaxIdleConns(0)
	m.db.SetMaxIdleConns(lanes)
}

// writeAhead carries a log that no process can see past its old end.
func (r *run) writeAhead(random *rand.Rand, m *member, db *sql.DB) error {
	for lane := range lanes {
		s, err := m.read(db, lane)
		for i := 0; i < 40 && err == nil; i++ {
			var statements []string
			s, statements = s.change(random, "", lane, int(r.versions.Add(1)))
			err = transact(db, statements)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// restore goes back to a dump that holds capture's objects. With ahead the dump
// is recent, and writes follow. Otherwise it is the last one made.
func (r *run) restore(random *rand.Rand, at int, ahead bool) error {
	m := r.members[at]
	if ahead || m.saved == "" {
		if err := eventually(func() (err error) { m.saved, err = m.dump(); return err }); err != nil {
			return err
		}
		time.Sleep(2 * poll)
	}
	if m.server == nil {
		return r.restoreFile(random, m, ahead)
	}
	defer r.sever("restore", r.processes, at, (*harness.Proxy).Cut)()
	m.writing.Lock()
	defer m.writing.Unlock()
	err := eventually(func() error { return m.load(m.saved) })
	m.forgetConnections()
	if err == nil && ahead {
		err = r.writeAhead(random, m, m.db)
	}
	return errors.Join(err, execAll(m.db, m.flush...), m.settleAll())
}

// restoreFile writes to the dump and then loads it, since no proxy can keep the
// processes from a file in between.
func (r *run) restoreFile(random *rand.Rand, m *member, ahead bool) error {
	dump, err := sql.Open("sqlite", m.saved+"?_pragma=synchronous(off)")
	if err != nil {
		return err
	}
	defer dump.Close()
	if ahead {
		err = r.writeAhead(random, m, dump)
	}
	var states []state
	for lane := 0; lane < lanes && err == nil; lane++ {
		var s state
		s, err = m.read(dump, lane)
		states = append(states, s)
	}
	if err != nil {
		return err
	}
	return m.rewrite(func(s *state) { *s, states = states[0], states[1:] }, func() error { return m.load(m.saved) })
}

func emptied(s *state) { s.items = [laneItems]item{} }

func (r *run) truncate(_ *rand.Rand, at int) error {
	m := r.members[at]
	return m.rewrite(emptied, func() error { return execAll(m.db, m.truncate) })
}

func (r *run) alter(_ *rand.Rand, at int) error {
	m, stamp := r.members[at], int(r.versions.Add(1))
	return m.rewrite(func(s *state) {
		for i := range s.items {
			if s.items[i].present {
				s.items[i].stamp = stamp
			}
		}
	}, func() error { return transact(m.db, []string{fmt.Sprintf(m.alter, stamp)}) })
}

func (r *run) dropTable(random *rand.Rand, at int) error {
	m := r.members[at]
	return m.rewrite(emptied, func() error {
		err := execAll(m.db, "DROP TABLE IF EXISTS items")
		time.Sleep(time.Duration(random.IntN(3)) * poll)
		return errors.Join(err, execAll(m.db, createItems))
	})
}

// dropTrigger drops some or all triggers of a table, while the writers go on.
func (r *run) dropTrigger(random *rand.Rand, at int) error {
	m, spared := r.members[at], random.IntN(2)
	return eventually(func() error {
		drops, err := textRows(context.Background(), m.db, m.triggers)
		if len(drops) == 0 {
			return errors.Join(err, errors.New("the table has no triggers"))
		}
		slices.Sort(drops)
		return execAll(m.db, drops[:len(drops)-spared]...)
	})
}

// prune keeps a process from the servers until the survivor has pruned what it
// missed. On SQLite a writer prunes its own changes.
func (r *run) prune(random *rand.Rand) error {
	victim := []*process{pick(random, r.processes[:survivor])}
	for at, m := range r.members {
		if m.server != nil {
			defer r.sever("cut", victim, at, (*harness.Proxy).Cut)()
		}
	}
	time.Sleep(2 * poll)
	cut := time.Now().UnixMicro() + (retention / 2).Microseconds()
	var failures []error
	for _, m := range r.members {
		if m.server != nil {
			failures = append(failures, eventually(func() error {
				return expectNone(m.db, fmt.Sprintf("SELECT taken FROM %smark WHERE taken < %d", m.prefix, cut))
			}))
			continue
		}
		m.writing.Lock()
		_, err := r.write(random, m, 0, "", func(statements []string) error {
			return transact(m.db, append(statements, "DELETE FROM _mediator_log WHERE id < (SELECT max(id) FROM _mediator_log)"))
		})
		m.writing.Unlock()
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
