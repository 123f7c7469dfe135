package orm

import (
	"testing"

	"gorm.io/driver/mysql"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/mediator/mediator/conformance/internal/harness"
)

func openGORM(t *testing.T, m harness.Mediator, dialect *harness.Kind, cfg gorm.Config) *gorm.DB {
	t.Helper()
	dialector := postgres.New(postgres.Config{Conn: m.DB})
	if dialect == harness.MySQL {
		dialector = mysql.New(mysql.Config{Conn: m.DB})
	}
	cfg.TranslateError = true
	if cfg.Logger == nil {
		cfg.Logger = logger.Discard
	}
	db, err := gorm.Open(dialector, &cfg)
	harness.Check(t, err)
	return db
}

// done fails the test if a GORM call did, and returns its count of rows.
func done(t *testing.T, db *gorm.DB) int64 {
	t.Helper()
	harness.Check(t, db.Error)
	return db.RowsAffected
}
