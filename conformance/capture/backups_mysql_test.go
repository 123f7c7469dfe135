//go:build linux

package capture

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/digest"
	members "github.com/mediator/mediator/internal/member"
)

// mysqlTool runs the first of some clients on m's database, preferring those beside the server.
func mysqlTool(t *testing.T, m harness.Member, names []string, input string, words ...string) (string, error) {
	t.Helper()
	folders := filepath.SplitList(os.Getenv("PATH"))
	if server := os.Getenv("MEDIATOR_TEST_MYSQLD"); server != "" {
		folders = append([]string{filepath.Dir(server), filepath.Join(filepath.Dir(server), "../bin")}, folders...)
	}
	for _, folder := range folders {
		for _, name := range names {
			path, err := exec.LookPath(filepath.Join(folder, name))
			if err != nil {
				continue
			}
			u, complaints := m.ParsedURL(t), new(strings.Builder)
			password, _ := u.User.Password()
			login := []string{"--no-defaults", "-h", u.Hostname(), "-P", u.Port(), "-u", u.User.Username(), u.Path[1:]}
			cmd := exec.CommandContext(t.Context(), path, append(login, words...)...)
			cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), "MYSQL_PWD="+password), strings.NewReader(input), complaints
			output, err := cmd.Output()
			if text := complaints.String(); err != nil {
				err = fmt.Errorf("%s: %w: %s", name, err, text[max(0, len(text)-500):])
			}
			return string(output), err
		}
	}
	t.Fatalf("cannot find any of %q", names)
	return "", nil
}

func mysqlDump(t *testing.T, m harness.Member, words ...string) string {
	t.Helper()
	dump, err := mysqlTool(t, m, []string{"mariadb-dump", "mysqldump"}, "", words...)
	harness.Check(t, err)
	return dump
}

func mysqlLoad(t *testing.T, m harness.Member, dumps ...string) error {
	t.Helper()
	_, err := mysqlTool(t, m, []string{"mariadb", "mysql"}, strings.Join(dumps, ""))
	return err
}

// withPrivileges returns m as reached by a new account with some privileges on its
// database.
func withPrivileges(t *testing.T, m harness.Member, privileges string) harness.Member {
	account, u := m.Name+"_granted", m.ParsedURL(t)
	t.Cleanup(func() { m.Exec(t, "DROP USER IF EXISTS "+account) })
	m.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+harness.Password+"'", "GRANT "+privileges+" ON "+m.Name+".* TO "+account)
	other := m
	other.URL = strings.Replace(m.URL, u.User.String(), account+":"+harness.Password, 1)
	return other
}

// oddAncestor sorts before the log, and has in its names what a dump's reader might trip on.
const oddAncestor = "`A /* b */ ;; 'c\" -- é`"

// withAncestors gives the children every kind of cascade, through two levels and to themselves.
var withAncestors = []string{
	"CREATE TABLE " + oddAncestor + " (`*/ # ``k` integer PRIMARY KEY)", "INSERT INTO " + oddAncestor + " VALUES (1), (2)",
	"CREATE TABLE sponsor (id integer PRIMARY KEY, a integer, KEY `/*! a` (a), FOREIGN KEY (a) REFERENCES " + oddAncestor +
		" (`*/ # ``k`) ON DELETE CASCADE ON UPDATE CASCADE)",
	"INSERT INTO sponsor VALUES (1, 1), (2, 2)",
	"CREATE TRIGGER own BEFORE UPDATE ON sponsor FOR EACH ROW SET NEW.a = NEW.a",
	"ALTER TABLE child ADD sponsor integer, ADD elder integer, ADD `/* ;; \\n` longblob," +
		" ADD FOREIGN KEY (sponsor) REFERENCES sponsor (id) ON DELETE CASCADE ON UPDATE CASCADE," +
		" ADD FOREIGN KEY (elder) REFERENCES child (id) ON DELETE SET NULL",
	"UPDATE child SET sponsor = pid",
}

// expectRestored writes to a copy of the family, without a mediator and then beside one.
func expectRestored(t *testing.T, f fixture.Family, restored harness.Member) {
	t.Helper()
	restored.Direct().Expect(t, "SELECT id, sponsor FROM child", "10|1", "20|2")
	restored.Exec(t, "INSERT INTO child (id, pid, sponsor, elder) VALUES (30, 1, 2, 10)", "UPDATE sponsor SET id = 3 WHERE id = 2")
	g := fixture.OpenFamily(t, "", f.Home, restored)
	g.Exec(t, fixture.FamilyIndex)
	g.ExpectChildren(t, "10", "20", "30")
	restored.Exec(t, "DELETE FROM "+oddAncestor+" ORDER BY `*/ # ``k` LIMIT 1")
	g.ExpectChildren(t, "20", "30")
	harness.Check(t, g.DB.Close())
}

func TestMySQLDumpsRestore(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Away.Exec(t, withAncestors...)
	// The triggers keep a mode of their own, whatever that of the session that makes them.
	moody := f.Away
	moody.URL += "?sql_mode=%27ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT%27"
	f.Mediator = harness.Open(t, "", f.Home, moody)
	f.Exec(t, fixture.FamilyIndex)
	f.Away.Exec(t, "UPDATE child SET name = upper(name)")
	backup := withPrivileges(t, f.Away, "SELECT, LOCK TABLES, SHOW VIEW, TRIGGER")

	whole := mysqlDump(t, backup)
	for name, dump := range map[string]string{
		"with the defaults":  whole,
		"over itself":        whole + whole,
		"in one transaction": mysqlDump(t, backup, "--single-transaction", "--routines"),
		"schema, then data":  mysqlDump(t, backup, "--no-data") + mysqlDump(t, backup, "--no-create-info", "--skip-triggers"),
	} {
		t.Run(name, func(t *testing.T) {
			restored := harness.NewMember(t, "away", harness.MySQL)
			harness.Check(t, mysqlLoad(t, restored, dump))
			restored.Direct().Expect(t, harness.MySQL.InstalledQuery, f.Away.Installed(t)...)
			expectRestored(t, f, restored)
		})
	}
	t.Run("with the doctor's flags", func(t *testing.T) {
		output := harness.NewCommand("", f.Away).Expect(t, harness.Words("doctor"), "note: a whole dump")
		flags := strings.Fields(regexp.MustCompile("--skip-triggers.*").FindString(output))
		restored := harness.NewMember(t, "away", harness.MySQL)
		harness.Check(t, mysqlLoad(t, withPrivileges(t, restored, "ALL"),
			mysqlDump(t, backup, append(flags, "--no-data")...), mysqlDump(t, backup, append(flags, "--no-create-info")...)))
		harness.ExpectNothingInstalled(t, restored)
		expectRestored(t, f, restored)
	})
	t.Run("the source is still right", func(t *testing.T) {
		f.Away.Exec(t, "DELETE FROM sponsor WHERE id = 1")
		f.ExpectChildren(t, "20")
	})
}

// checkLongRowsAreDumped needs a server of its own. An update's images are four times as long as its row.
func checkLongRowsAreDumped(t *testing.T, server harness.Member) {
	server.Alias = "away"
	server.Exec(t, "SET GLOBAL max_allowed_packet = 64 << 20", "CREATE TABLE sponsor (id integer PRIMARY KEY)", "INSERT INTO sponsor VALUES (1)",
		"CREATE TABLE child (id integer PRIMARY KEY, pid integer, b longblob, FOREIGN KEY (pid) REFERENCES sponsor (id) ON UPDATE CASCADE)",
		"INSERT INTO child VALUES (10, 1, REPEAT('x', 6300000))")
	defer server.Exec(t, "DROP TABLE child, sponsor")
	m := harness.Open(t, harness.RarePolls, server, harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE parent (id integer PRIMARY KEY)", "INSERT INTO parent VALUES (2)"))
	m.Exec(t, fixture.FamilyIndex)
	// A new session has the new limit.
	harness.Check(t, mysqlLoad(t, server, "UPDATE child SET id = 20; UPDATE sponsor SET id = 2;"))
	mysqlDump(t, server)
	m.Indexed().Expect(t, fixture.ChildIDs, "20")
	harness.Check(t, m.DB.Close())
}

// commentTriggers gives the BEFORE triggers the comment that the last release began
// them with, and records their state in the lease as it did.
func commentTriggers(t *testing.T, m harness.Member) {
	const ours = " FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND trigger_name LIKE '\\_mediator%' "
	before, err := members.TextRows(t.Context(), m.DB, "SELECT trigger_name, event_manipulation, event_object_table, action_statement"+ours+"AND action_timing = 'BEFORE'")
	harness.Check(t, err)
	for _, r := range before {
		body := strings.Replace(r[3], "BEGIN", "BEGIN /* "+digest.Of()+" */", 1)
		m.Exec(t, "DROP TRIGGER "+r[0], fmt.Sprintf("CREATE TRIGGER %s BEFORE %s ON %s FOR EACH ROW %s", r[0], r[1], r[2], body))
	}
	states, err := members.TextRows(t.Context(), m.DB, "SELECT event_object_schema, event_object_table,"+
		" CONCAT_WS(' ', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement))"+ours+"ORDER BY trigger_name")
	harness.Check(t, err)
	m.Exec(t, "UPDATE _mediator_lease SET trigger_state = '"+digest.Of(slices.Concat(states...)...)+"'")
}

func TestTriggersThatNoDumpRestoresAreMended(t *testing.T) {
	t.Parallel()
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.MySQL, store)
	f.Away.Exec(t, fixture.Sponsored...)
	f.Exec(t, fixture.FamilyIndex)
	harness.Check(t, f.DB.Close())
	commentTriggers(t, f.Away)
	if f.Away.IsMariaDB(t) {
		harness.ExpectError(t, "the earlier triggers", mysqlLoad(t, harness.NewMember(t, "broken", harness.MySQL), mysqlDump(t, f.Away)), "1064")
	}

	f.Mediator = harness.Open(t, store, f.Home, f.Away)
	f.Away.Exec(t, "DELETE FROM sponsor WHERE id = 10")
	f.ExpectChildren(t, "20")
	f.Away.Direct().Await(t, "SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND action_statement LIKE '%/*%'")
	restored := harness.NewMember(t, "away", harness.MySQL)
	harness.Check(t, mysqlLoad(t, restored, mysqlDump(t, f.Away)))
	restored.Exec(t, "DELETE FROM sponsor")
	restored.Direct().Expect(t, "SELECT id FROM child")
}

// The server is private, since other tests would keep its list of transactions from being renewed.
func TestRemovalSparesTheTablesThatADumpHasListed(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamilyIn(t, harness.StartMySQL(t, "d"), "")
	f.Away.Exec(t, "CREATE TABLE Audit (id integer PRIMARY KEY)")
	f.Exec(t, fixture.FamilyIndex)
	dump, err := f.Away.Begin("SELECT * FROM Audit")
	harness.Check(t, err)
	defer dump.Rollback()
	time.Sleep(150 * time.Millisecond) // The server renews its list of transactions only after a pause.
	harness.Check(t, f.DB.Close())
	harness.Client{On: dump}.Expect(t, "SELECT count(*) FROM _mediator_state", "1")
	_, err = harness.NewCommand("", f.Away).Run(t, "capture", "remove")
	harness.ExpectError(t, "capture remove", err, "may be a dump")
	harness.Check(t, dump.Rollback())
	f.AwaitExpiry(t)
}
