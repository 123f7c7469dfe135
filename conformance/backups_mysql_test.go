//go:build linux

package conformance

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

	"github.com/mediator/mediator/internal/digest"
	members "github.com/mediator/mediator/internal/member"
)

// mysqlTool runs the first of some clients on m's database, preferring those beside the server.
func (m member) mysqlTool(t *testing.T, names []string, input string, words ...string) (string, error) {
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
			u, complaints := m.url(t), new(strings.Builder)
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

func (m member) mysqlDump(t *testing.T, words ...string) string {
	t.Helper()
	dump, err := m.mysqlTool(t, []string{"mariadb-dump", "mysqldump"}, "", words...)
	check(t, err)
	return dump
}

func (m member) mysqlLoad(t *testing.T, dumps ...string) error {
	t.Helper()
	_, err := m.mysqlTool(t, []string{"mariadb", "mysql"}, strings.Join(dumps, ""))
	return err
}

// granted is m for a new account with some privileges on its database.
func (m member) granted(t *testing.T, privileges string) member {
	account, u := m.Name+"_granted", m.url(t)
	t.Cleanup(func() { m.Exec(t, "DROP USER IF EXISTS "+account) })
	m.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+secret+"'", "GRANT "+privileges+" ON "+m.Name+".* TO "+account)
	other := m
	other.URL = strings.Replace(m.URL, u.User.String(), account+":"+secret, 1)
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
func (f family) expectRestored(t *testing.T, restored member) {
	t.Helper()
	restored.direct().expect(t, "SELECT id, sponsor FROM child", "10|1", "20|2")
	restored.Exec(t, "INSERT INTO child (id, pid, sponsor, elder) VALUES (30, 1, 2, 10)", "UPDATE sponsor SET id = 3 WHERE id = 2")
	g := family{open(t, "", f.home, restored), f.home, restored}
	g.exec(t, familyIndex)
	g.expectChildren(t, "10", "20", "30")
	restored.Exec(t, "DELETE FROM "+oddAncestor+" ORDER BY `*/ # ``k` LIMIT 1")
	g.expectChildren(t, "20", "30")
	check(t, g.db.Close())
}

func TestMySQLDumpsRestore(t *testing.T) {
	t.Parallel()
	f := newFamily(t, my, "")
	f.away.Exec(t, withAncestors...)
	// The triggers keep a mode of their own, whatever that of the session that makes them.
	moody := f.away
	moody.URL += "?sql_mode=%27ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PIPES_AS_CONCAT%27"
	f.mediator = open(t, "", f.home, moody)
	f.exec(t, familyIndex)
	f.away.Exec(t, "UPDATE child SET name = upper(name)")
	backup := f.away.granted(t, "SELECT, LOCK TABLES, SHOW VIEW, TRIGGER")

	whole := backup.mysqlDump(t)
	for name, dump := range map[string]string{
		"with the defaults":  whole,
		"over itself":        whole + whole,
		"in one transaction": backup.mysqlDump(t, "--single-transaction", "--routines"),
		"schema, then data":  backup.mysqlDump(t, "--no-data") + backup.mysqlDump(t, "--no-create-info", "--skip-triggers"),
	} {
		t.Run(name, func(t *testing.T) {
			restored := newMember(t, "away", my)
			check(t, restored.mysqlLoad(t, dump))
			restored.direct().expect(t, my.installed, f.away.installed(t)...)
			f.expectRestored(t, restored)
		})
	}
	t.Run("with the doctor's flags", func(t *testing.T) {
		output := operator{dsnOf("", f.away)}.expect(t, args("doctor"), "note: a whole dump")
		flags := strings.Fields(regexp.MustCompile("--skip-triggers.*").FindString(output))
		restored := newMember(t, "away", my)
		check(t, restored.granted(t, "ALL").mysqlLoad(t,
			backup.mysqlDump(t, append(flags, "--no-data")...), backup.mysqlDump(t, append(flags, "--no-create-info")...)))
		expectNothingInstalled(t, restored)
		f.expectRestored(t, restored)
	})
	t.Run("the source is still right", func(t *testing.T) {
		f.away.Exec(t, "DELETE FROM sponsor WHERE id = 1")
		f.expectChildren(t, "20")
	})
}

// checkLongRowsAreDumped needs a server of its own. An update's images are four times as long as its row.
func checkLongRowsAreDumped(t *testing.T, server member) {
	server.name = "away"
	server.Exec(t, "SET GLOBAL max_allowed_packet = 64 << 20", "CREATE TABLE sponsor (id integer PRIMARY KEY)", "INSERT INTO sponsor VALUES (1)",
		"CREATE TABLE child (id integer PRIMARY KEY, pid integer, b longblob, FOREIGN KEY (pid) REFERENCES sponsor (id) ON UPDATE CASCADE)",
		"INSERT INTO child VALUES (10, 1, REPEAT('x', 6300000))")
	defer server.Exec(t, "DROP TABLE child, sponsor")
	m := open(t, rarePolls, server, newMember(t, "home", sq, "CREATE TABLE parent (id integer PRIMARY KEY)", "INSERT INTO parent VALUES (2)"))
	m.exec(t, familyIndex)
	// A new session has the new limit.
	check(t, server.mysqlLoad(t, "UPDATE child SET id = 20; UPDATE sponsor SET id = 2;"))
	server.mysqlDump(t)
	m.indexed().expect(t, childIDs, "20")
	check(t, m.db.Close())
}

// commentTriggers gives the BEFORE triggers the comment that the last release began
// them with, and records their state in the lease as it did.
func (m member) commentTriggers(t *testing.T) {
	const ours = " FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND trigger_name LIKE '\\_mediator%' "
	before, err := members.TextRows(t.Context(), m.DB, "SELECT trigger_name, event_manipulation, event_object_table, action_statement"+ours+"AND action_timing = 'BEFORE'")
	check(t, err)
	for _, r := range before {
		body := strings.Replace(r[3], "BEGIN", "BEGIN /* "+digest.Of()+" */", 1)
		m.Exec(t, "DROP TRIGGER "+r[0], fmt.Sprintf("CREATE TRIGGER %s BEFORE %s ON %s FOR EACH ROW %s", r[0], r[1], r[2], body))
	}
	states, err := members.TextRows(t.Context(), m.DB, "SELECT event_object_schema, event_object_table,"+
		" CONCAT_WS(' ', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement))"+ours+"ORDER BY trigger_name")
	check(t, err)
	m.Exec(t, "UPDATE _mediator_lease SET trigger_state = '"+digest.Of(slices.Concat(states...)...)+"'")
}

func TestTriggersThatNoDumpRestoresAreMended(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	f := newFamily(t, my, store)
	f.away.Exec(t, sponsored...)
	f.exec(t, familyIndex)
	check(t, f.db.Close())
	f.away.commentTriggers(t)
	if f.away.isMariaDB(t) {
		expectError(t, "the earlier triggers", newMember(t, "broken", my).mysqlLoad(t, f.away.mysqlDump(t)), "1064")
	}

	f.mediator = open(t, store, f.home, f.away)
	f.away.Exec(t, "DELETE FROM sponsor WHERE id = 10")
	f.expectChildren(t, "20")
	f.away.direct().await(t, "SELECT trigger_name FROM information_schema.triggers WHERE event_object_schema = DATABASE() AND action_statement LIKE '%/*%'")
	restored := newMember(t, "away", my)
	check(t, restored.mysqlLoad(t, f.away.mysqlDump(t)))
	restored.Exec(t, "DELETE FROM sponsor")
	restored.direct().expect(t, "SELECT id FROM child")
}

// Other tests would keep that list from being renewed, so this one runs alone.
func TestRemovalSparesTheTablesThatADumpHasListed(t *testing.T) {
	f := newFamily(t, my, "")
	f.away.Exec(t, "CREATE TABLE Audit (id integer PRIMARY KEY)")
	f.exec(t, familyIndex)
	dump, err := f.away.begin("SELECT * FROM Audit")
	check(t, err)
	defer dump.Rollback()
	time.Sleep(150 * time.Millisecond) // The server renews its list of transactions only after a pause.
	check(t, f.db.Close())
	client{on: dump}.expect(t, "SELECT count(*) FROM _mediator_state", "1")
	_, err = operator{dsnOf("", f.away)}.run(t, "capture", "remove")
	expectError(t, "capture remove", err, "may be a dump")
	check(t, dump.Rollback())
	f.awaitExpiry(t)
}
