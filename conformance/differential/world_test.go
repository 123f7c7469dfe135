package differential

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/conformance/internal/sqlgen"
	"github.com/mediator/mediator/internal/testdb"
)

var engineKinds = map[sqlgen.Engine]*harness.Kind{sqlgen.Postgres: harness.Postgres, sqlgen.MySQL: harness.MySQL, sqlgen.SQLite: harness.SQLite}

// oracleSettings make an oracle mean what planned queries do, and give up on
// the rare query that is too costly. MariaDB's rewrites of subqueries and
// derived tables are off, since some of them give wrong answers.
var oracleSettings = map[sqlgen.Engine]string{
	sqlgen.Postgres: "SET TimeZone = 'UTC'; SET jit = off; SET statement_timeout = '5s'",
	sqlgen.MySQL: `SET time_zone = '+00:00', max_statement_time = 5, join_cache_level = 0, optimizer_switch = '` +
		`derived_merge=off,derived_with_keys=off,split_materialized=off,condition_pushdown_for_derived=off,` +
		`condition_pushdown_for_subquery=off,condition_pushdown_from_having=off,semijoin=off,materialization=off,` +
		`exists_to_in=off,subquery_cache=off,table_elimination=off'`,
}

// world holds a random schema twice: spread over a mediator's members, with
// join indexes and snapshots, and whole in an oracle.
type world struct {
	*sqlgen.Schema
	harness.Mediator
	seed   uint64
	oracle *sql.Conn
	// referee is loaded when it is first asked.
	referee *sql.Conn
}

func newWorld(t *testing.T, dialect sqlgen.Engine, seed uint64) *world {
	w := &world{Schema: sqlgen.NewSchema(dialect, seed), seed: seed, oracle: connect(t, harness.NewMember(t, "oracle", engineKinds[dialect]), oracleSettings[dialect])}
	var members []harness.Member
	homes := map[sqlgen.Member]harness.Member{}
	for _, m := range w.Members {
		homes[m] = harness.NewMember(t, m.Name, engineKinds[m.Engine])
		members = append(members, homes[m])
	}
	for _, table := range w.Tables {
		harness.Client{On: w.oracle}.Exec(t, table.Oracle(dialect))
		homes[table.Member].Direct().Exec(t, table.Create())
	}
	w.Mediator = harness.Open(t, "mediator.poll=2s; mediator.dialect="+string(dialect), members...)
	for _, index := range w.Indexes {
		w.Exec(t, index.Create)
	}
	for _, table := range w.Tables {
		if script := table.Change(); script != "" {
			homes[table.Member].Direct().Exec(t, script)
		}
	}
	for _, m := range members {
		w.TakeSnapshot(t, m.Alias)
	}
	return w
}

// refereeVariable may name a MySQL 8 server. MariaDB answers a few random queries
// wrongly, so a long run needs a second opinion.
const refereeVariable = "MEDIATOR_TEST_REFEREE"

// askReferee returns MySQL's answer, if there is one.
func (w *world) askReferee(t *testing.T, q sqlgen.Query) (harness.Answer, bool) {
	if w.Dialect != sqlgen.MySQL || os.Getenv(refereeVariable) == "" {
		return harness.Answer{}, false
	}
	forMySQL := strings.NewReplacer("utf8mb4_nopad_bin", "utf8mb4_0900_bin").Replace
	if w.referee == nil {
		m := harness.Member{Kind: harness.MySQL, Database: *testdb.MySQLAt(t, refereeVariable)}
		w.referee = connect(t, m, "SET time_zone = '+00:00', sql_mode = '', max_execution_time = 5000")
		for _, table := range w.Tables {
			harness.Client{On: w.referee}.Exec(t, forMySQL(table.Oracle(w.Dialect)))
		}
	}
	q.SQL = forMySQL(q.SQL)
	a, err := w.ask(t.Context(), harness.Client{On: w.referee}, q)
	return a, err == nil
}

func connect(t *testing.T, m harness.Member, settings string) *sql.Conn {
	db := m.DB
	if m.Kind == harness.MySQL {
		cfg := m.MySQLConfig(t)
		cfg.ParseTime, cfg.MultiStatements = true, true
		connector, err := mysql.NewConnector(cfg)
		harness.Check(t, err)
		db = harness.Adopt(t, sql.OpenDB(connector)).DB
	}
	conn, err := db.Conn(t.Context())
	harness.Check(t, err)
	t.Cleanup(func() { conn.Close() })
	harness.Client{On: conn}.Exec(t, settings)
	return conn
}
