package harness

import (
	"database/sql"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/mediator/mediator/driver"
)

// Log is a log that any goroutine may write and read.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Write adds to the log.
func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

// String returns all that has been written.
func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Logged is a mediator with its log.
type Logged struct {
	Mediator
	Log *Log
}

// OpenLogged is Open for a mediator that logs at every level.
func OpenLogged(t testing.TB, options string, members ...Member) Logged {
	t.Helper()
	config, err := driver.ParseDSN(DSNOf(options, members...))
	Check(t, err)
	log := &Log{}
	config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	connector, err := driver.NewConnector(config)
	Check(t, err)
	return Logged{Adopt(t, sql.OpenDB(connector)), log}
}
