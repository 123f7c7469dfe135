package registry

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/store"
)

const (
	// processRecords and a random name make the name of a Process in the store.
	processRecords = "process/"
	presenceEvery  = 10 * time.Second
	// A process that is silent for longer has ended, or cannot reach the store.
	presenceLife = 6 * presenceEvery
)

// Process is what a process that has join indexes tells operators through the store.
type Process struct {
	Name    string        `json:"name"`
	Seen    time.Time     `json:"seen"`
	Indexes []IndexReport `json:"indexes"`
}

// IndexReport is the state of one index in one process.
type IndexReport struct {
	Name   string        `json:"name"`
	State  string        `json:"state"`
	Tuples int           `json:"tuples"`
	Bytes  int           `json:"bytes"`
	Lag    time.Duration `json:"lag_ns"`
	Error  string        `json:"error,omitempty"`
}

func reportOf(s indexdef.Status) IndexReport {
	report := IndexReport{Name: s.Name, State: s.State, Tuples: s.Tuples, Bytes: s.Bytes, Lag: s.Staleness}
	if s.Err != nil {
		report.Error = s.Err.Error()
	}
	return report
}

// presence keeps this process's record, for one goroutine at a time.
type presence struct {
	records store.Records
	record  string
	// states sums up the record, which was last saved at written. It is empty without one.
	states  string
	written time.Time
}

func newPresence(records store.Records) *presence {
	return &presence{records: records, record: processRecords + rand.Text()}
}

// publish writes at once when an index changes its state, and otherwise seldom.
func (p *presence) publish(ctx context.Context, indexes []indexdef.Status) error {
	host, _ := os.Hostname() // The process's number alone will do.
	own, states := Process{Name: fmt.Sprint(host, ":", os.Getpid()), Seen: time.Now()}, ""
	for _, s := range indexes {
		own.Indexes = append(own.Indexes, reportOf(s))
		states += fmt.Sprint(s.Name, s.State, s.Err != nil)
	}
	if states == p.states && (states == "" || time.Since(p.written) < presenceEvery) {
		return nil
	}
	edit := store.Edit{Delete: []string{p.record}}
	if states != "" {
		record, err := json.Marshal(own)
		if err != nil {
			return err
		}
		edit = store.Edit{Put: map[string][]byte{p.record: record}}
	}
	// The first write also removes the records of processes that have ended.
	if p.written.IsZero() {
		_, edit.Delete, _ = readProcesses(ctx, p.records) // The next to start tries again.
	}
	if err := p.records.Apply(ctx, edit); err != nil {
		return err
	}
	p.states, p.written = states, own.Seen
	return nil
}

// readProcesses returns those that are running, and the records of the others.
func readProcesses(ctx context.Context, records store.Records) (running []Process, ended []string, _ error) {
	names, err := records.Names(ctx, processRecords, "")
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		record, err := records.Get(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		var p Process
		if json.Unmarshal(record, &p) == nil && time.Since(p.Seen) < presenceLife {
			running = append(running, p)
		} else {
			ended = append(ended, name)
		}
	}
	return running, ended, nil
}

// Processes lists those that share the store, with their indexes. A last Process, which has
// no name, holds the indexes that none of them runs, as their checkpoints describe them.
func (r *Registry) Processes(ctx context.Context) ([]Process, error) {
	if r.store == nil {
		return nil, nil
	}
	processes, _, err := readProcesses(ctx, r.store)
	if err != nil {
		return nil, err
	}
	var stopped Process
	for _, d := range r.List(store.Index) {
		if slices.ContainsFunc(processes, func(p Process) bool {
			return slices.ContainsFunc(p.Indexes, func(ix IndexReport) bool { return ix.Name == d.Name })
		}) {
			continue
		}
		s, found, err := r.Indexes.Checkpointed(ctx, d.Name)
		if err != nil {
			return nil, err
		}
		report := IndexReport{Name: d.Name, State: "stopped"}
		if found {
			s.State = "checkpointed"
			report = reportOf(s)
		}
		stopped.Indexes = append(stopped.Indexes, report)
	}
	return append(processes, stopped), nil
}
