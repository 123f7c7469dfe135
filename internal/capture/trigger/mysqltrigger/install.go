package mysqltrigger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
	"github.com/mediator/mediator/internal/zone"
)

// installer implements trigger.Installer.
type installer struct {
	db       *sql.DB
	zone     *zone.Zone
	version  atomic.Pointer[string]
	role     role
	sealPace trigger.Pace
	// polling counts the polls under way.
	polling atomic.Int32
}

// These are the optional interfaces that the installer implements.
var _ interface {
	trigger.Reviser
	trigger.Scripter
} = (*installer)(nil)

func (in *installer) mariaDB(ctx context.Context, q member.Querier) (bool, error) {
	if in.version.Load() == nil {
		version, err := member.TextColumn(ctx, q, "SELECT VERSION()")
		if err != nil {
			return false, err
		}
		in.version.Store(&version[0])
	}
	return strings.Contains(*in.version.Load(), "MariaDB"), nil
}

func (*installer) Advise(err error) error {
	switch {
	case mysql.HasNumber(err, mysql.ErrDatabaseDenied, mysql.ErrTableDenied, mysql.ErrColumnDenied, mysql.ErrRoutineDenied):
		return fmt.Errorf("%w; change capture needs the privileges of GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, TRIGGER on the database,"+
			" and on MariaDB also CREATE ROUTINE, ALTER ROUTINE, EXECUTE", err)
	case mysql.HasNumber(err, mysql.ErrNeedsSuper):
		return fmt.Errorf("%w; with the binary log on, triggers need GRANT SUPER ON *.* or log_bin_trust_function_creators = 1", err)
	case mysql.HasNumber(err, mysql.ErrStatementBinlog):
		return fmt.Errorf("%w; change capture needs binlog_format = ROW or MIXED", err)
	case mysql.HasNumber(err, mysql.ErrOptionPrevents, mysql.ErrReadOnlySession, mysql.ErrReadOnlyEngine):
		return fmt.Errorf("%w; change capture writes to the member, so connect to the primary, with read_only and transaction_read_only (tx_read_only) off", err)
	}
	return err
}

func (*installer) Objects(ctx context.Context, q member.Querier) ([]string, error) {
	return member.TextColumn(ctx, q, `SELECT SUBSTRING(table_name, 11) FROM information_schema.tables WHERE table_schema = DATABASE()
		AND table_name IN ('_mediator_log', '_mediator_state', '_mediator_lease', '_mediator_mark')
		UNION ALL SELECT 'write' FROM `+writeProcedure)
}

// On MariaDB the triggers write the log through one procedure. If each named
// the log itself, writes under LOCK TABLES would fail with error 1442 (seen in
// 10.11.19) whenever the log had been read before.
const (
	writeProcedure       = "information_schema.routines WHERE routine_schema = DATABASE() AND routine_name = '_mediator_write'"
	createWriteProcedure = `CREATE PROCEDURE IF NOT EXISTS _mediator_write (t VARBINARY(16), o BINARY(1), i LONGBLOB)
		MODIFIES SQL DATA SQL SECURITY INVOKER
		IF t IS NOT NULL THEN INSERT INTO _mediator_log (tag, op, images) VALUES (t, o, i); END IF`
)

func hasWriteProcedure(ctx context.Context, q member.Querier) (bool, error) {
	rows, err := member.TextRows(ctx, q, "SELECT 1 FROM "+writeProcedure)
	return len(rows) > 0, err
}

func (in *installer) Usable(ctx context.Context, q member.Querier) (bool, error) {
	if mariaDB, err := in.mariaDB(ctx, q); err != nil || !mariaDB {
		return err == nil, err
	}
	return hasWriteProcedure(ctx, q)
}

// Create makes the log table last, since its presence says that everything is there.
func (in *installer) Create(ctx context.Context, q member.Querier, identity string) error {
	mariaDB, err := in.mariaDB(ctx, q)
	if err != nil {
		return err
	}
	first := []string{`DROP TABLE IF EXISTS _mediator_log, _mediator_mark, _mediator_state`}
	if mariaDB {
		first = append(first, createWriteProcedure)
	}
	if err := member.ExecAll(ctx, q, first...); err != nil {
		return err
	}
	return member.ExecAll(ctx, q,
		`CREATE TABLE _mediator_state (k INT PRIMARY KEY, version INT NOT NULL, installation VARBINARY(32) NOT NULL,
			head BIGINT NOT NULL, pruned BIGINT NOT NULL) ENGINE = InnoDB`,
		fmt.Sprintf(`INSERT INTO _mediator_state VALUES (1, %s, %s, 0, 0)`, trigger.LogVersion, mysql.InlineText(identity)),
		`CREATE TABLE _mediator_mark (taken BIGINT PRIMARY KEY, head VARBINARY(32) NOT NULL) ENGINE = InnoDB`,
		`CREATE TABLE IF NOT EXISTS _mediator_lease (holder VARBINARY(200), schema_name VARBINARY(256), table_name VARBINARY(256),
			tag VARBINARY(16) NOT NULL, trigger_state VARBINARY(32) NOT NULL, notifies INT NOT NULL, expires BIGINT NOT NULL,
			PRIMARY KEY (holder, schema_name, table_name)) ENGINE = InnoDB`,
		`CREATE TABLE _mediator_log (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, batch BIGINT NOT NULL DEFAULT `+unsealed+`,
			tag VARBINARY(16) NOT NULL, op BINARY(1) NOT NULL, images LONGBLOB, KEY batch (batch)) ENGINE = InnoDB`)
}

func (*installer) Remove(ctx context.Context, q member.Querier) error {
	if _, acting := q.(exclusive); acting {
		if err := awaitNoDump(ctx, q); err != nil {
			return err
		}
	}
	if err := member.ExecAll(ctx, q, `DROP TABLE IF EXISTS _mediator_log, _mediator_mark, _mediator_lease, _mediator_state`); err != nil {
		return err
	}
	if has, err := hasWriteProcedure(ctx, q); !has {
		return err
	}
	return member.ExecAll(ctx, q, `DROP PROCEDURE IF EXISTS _mediator_write`)
}
