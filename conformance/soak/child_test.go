//go:build linux

package soak

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"net/rpc"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"

	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/testhook"
)

// childVariable makes the test's program a mediator process.
const childVariable = "MEDIATOR_SOAK_CHILD"

type pipes struct {
	io.ReadCloser
	io.Writer
}

// serve runs what the parent asks, until it hangs up.
func serve() {
	runtime.MemProfileRate = 32 << 10
	server := rpc.NewServer()
	if err := server.Register(&Child{}); err != nil {
		panic(err)
	}
	server.ServeConn(pipes{os.Stdin, os.Stdout})
}

// Child is an application with one sql.DB.
type Child struct{ db *sql.DB }

// Answer is a query's rows, each with its values split by spaces.
type Answer struct {
	Rows   []string
	Report driver.Report
}

// Usage is what a process holds.
type Usage struct {
	Goroutines int
	Heap       uint64
	Stacks     string
	// Profile is that of the heap, for go tool pprof.
	Profile []byte
}

// None is the argument or result of a call that has none.
type None bool

func (c *Child) Open(dsn string, _ *None) (err error) {
	c.db, err = sql.Open("mediator", dsn)
	return err
}

func (c *Child) Close(None, *None) error { return c.db.Close() }

func (c *Child) StopScrubbing(None, *None) error {
	engine.Of(c.db.Driver()).Hooks().Set(testhook.Hooks{NoScrub: true})
	return nil
}

func (c *Child) Query(query string, a *Answer) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	a.Rows, err = textRows(driver.WithReport(ctx, &a.Report), c.db, query)
	return err
}

func (c *Child) Transact(statements []string, _ *None) error { return transact(c.db, statements) }

func (c *Child) Usage(_ None, u *Usage) error {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var stacks strings.Builder
	var profile bytes.Buffer
	err := errors.Join(pprof.Lookup("goroutine").WriteTo(&stacks, 1), pprof.WriteHeapProfile(&profile))
	*u = Usage{runtime.NumGoroutine(), memory.HeapAlloc, stacks.String(), profile.Bytes()}
	return err
}
