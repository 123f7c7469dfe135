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

func (b *Log) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(line)
}

func (b *Log) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

type Logged struct {
	Mediator
	Log *Log
}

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
