package harness

import (
	"os"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // Registers "pgx", a second way to reach PostgreSQL.
	"go.uber.org/goleak"
)

// Main runs a suite's tests, and fails if they leave a goroutine running. Every
// suite calls it from TestMain.
func Main(m *testing.M) {
	// The process, the MySQL server and UTC all disagree, so a time that is
	// read in the wrong zone shows.
	time.Local = time.FixedZone("-07:00", -7*60*60)
	// GORM has no way to stop the goroutine of its statement cache.
	gormCache := goleak.IgnoreTopFunction("gorm.io/gorm/internal/lru.NewLRU[...].func1")
	goleak.VerifyTestMain(m, gormCache, goleak.Cleanup(func(code int) {
		removeCommand()
		os.Exit(code)
	}))
}
