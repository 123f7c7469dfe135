package conformance

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// postgresTool runs one of the server's client programs, which must succeed.
func postgresTool(t *testing.T, input []byte, name string, args ...string) []byte {
	t.Helper()
	if folder := os.Getenv("MEDIATOR_TEST_PGBIN"); folder != "" {
		name = filepath.Join(folder, name)
	}
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &complaints)
	}
	return output
}

// newRole returns a role's name, and m as that role reaches it.
func (m member) newRole(t *testing.T) (string, member) {
	name := "role_" + strings.ToLower(rand.Text()[:12])
	m.Exec(t, "CREATE ROLE "+name+" LOGIN PASSWORD '"+secret+"'")
	t.Cleanup(func() { m.Exec(t, "DROP OWNED BY "+name+" CASCADE", "DROP ROLE "+name) })
	as, u := m, m.url(t)
	u.User = url.UserPassword(name, secret)
	db, err := sql.Open("postgres", u.String())
	check(t, err)
	t.Cleanup(func() { db.Close() })
	as.URL, as.DB = u.String(), db
	return name, as
}

// restore loads a dump into a new database, and stops at any error.
func restore(t *testing.T, dump []byte, setup ...string) member {
	t.Helper()
	copied := newMember(t, "away", pg, setup...)
	postgresTool(t, dump, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", copied.URL)
	return copied
}

func TestPostgresBackupsRestore(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "away.notify=on")
	name, backup := f.away.newRole(t)
	f.away.Exec(t, "GRANT SELECT ON child TO "+name, "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO "+name)
	f.exec(t, familyIndex)
	f.away.Exec(t, addEd)
	expectText(t, operator{dsnOf("", f.home, f.away)}.expect(t, []string{"doctor"}), "--exclude-schema=_mediator", "--section=pre-data --section=data")

	const emptyTable, emptySchema = "CREATE TABLE child (id integer PRIMARY KEY, pid integer, name varchar(40))", "DROP SCHEMA public"
	for flags, setup := range map[string][]string{
		"": nil, "--schema=public": {emptySchema}, "--exclude-schema=_mediator": nil,
		"--table=child --section=pre-data --section=data": nil,
		"--data-only --exclude-schema=_mediator":          {emptyTable},
	} {
		t.Run(flags, func(t *testing.T) {
			copied := restore(t, postgresTool(t, nil, "pg_dump", append(strings.Fields(flags), backup.URL)...), setup...)
			copied.Exec(t, "INSERT INTO child VALUES (40, 2, 'fay')", "DELETE FROM child WHERE id = 10")
			if strings.Contains(flags, "--table") {
				return // It has no key yet.
			}
			home := newMember(t, "home", sq, "CREATE TABLE parent (id integer PRIMARY KEY, name text)", "INSERT INTO parent VALUES (1, 'ann'), (2, 'bob')")
			again := family{open(t, "", home, copied), home, copied}
			again.exec(t, familyIndex)
			copied.Exec(t, "DELETE FROM child WHERE id = 20")
			again.expectChildren(t, "30", "40")
			check(t, again.db.Close())
			if flags == "" { // The dump's own lease has yet to run out.
				operator{dsnOf("", copied)}.expect(t, []string{"capture", "remove", "--force", "away"})
			}
			expectNothingInstalled(t, copied)
			copied.direct().expect(t, "SELECT proname FROM pg_proc WHERE proname LIKE '%mediator%'")
		})
	}
}

func TestOnlyThoseWhoReadEveryCapturedTableReadTheLog(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "mediator.retention=1s")
	f.away.Exec(t, "CREATE TABLE secrets (id integer PRIMARY KEY, word text)")
	reader, asReader := f.away.newRole(t)
	partial, asPartial := f.away.newRole(t)
	joiner, asJoiner := f.away.newRole(t)
	f.away.Exec(t, "GRANT SELECT ON child TO "+reader, "GRANT SELECT (id) ON child TO "+partial, "GRANT "+reader+" TO "+joiner)
	const log, denied = "SELECT count(*) FROM _mediator.log WHERE n LIKE '%hush%'", "permission denied"
	mayRead := func(role string) string {
		return "SELECT has_table_privilege('" + role + "', '_mediator.log', 'SELECT')"
	}

	f.exec(t, familyIndex)
	asReader.direct().expect(t, log, "0")
	asJoiner.direct().expect(t, log, "0")
	asPartial.direct().refuses(t, log, denied)
	asReader.direct().refuses(t, "DELETE FROM _mediator.log", denied)
	asReader.direct().refuses(t, `CREATE TEMP TABLE forged (id int);
		CREATE TRIGGER forge AFTER INSERT ON forged FOR EACH ROW EXECUTE FUNCTION public._mediator_capture('tag')`, denied)
	f.away.Exec(t, "REVOKE "+reader+" FROM "+joiner)
	asJoiner.direct().refuses(t, log, denied)

	f.exec(t, "CREATE JOIN INDEX hidden ON home.parent p JOIN away.secrets s ON s.id = p.id")
	f.away.Exec(t, "INSERT INTO secrets VALUES (1, 'hush')")
	asReader.direct().refuses(t, log, denied)
	f.exec(t, "DROP JOIN INDEX hidden")
	f.away.direct().await(t, mayRead(reader), "true")
	asReader.direct().expect(t, log, "0")

	f.away.Exec(t, "INSERT INTO child VALUES (30, 1, 'hush')", "DELETE FROM child WHERE id = 30", "REVOKE SELECT ON child FROM "+reader, "GRANT SELECT ON child TO "+partial)
	f.away.direct().await(t, mayRead(reader), "false")
	f.away.direct().await(t, mayRead(partial), "true")
	asPartial.direct().expect(t, log, "0")
	check(t, f.db.Close())
}

func TestUpgradeMendsTheBackupsOfFormat1(t *testing.T) {
	t.Parallel()
	x, side := restoreSampled(t, "v1", pg)
	name, backup := x.newRole(t)
	backup.URL, _, _ = strings.Cut(backup.URL, "?") // Only our driver takes settings there.
	x.Exec(t, "GRANT SELECT ON sample TO "+name, "CREATE PUBLICATION everything FOR ALL TABLES")
	m := open(t, keptOptions+storeOf(t, fixture(t, "v1", "postgres.store")), x, side)
	m.indexed().expect(t, "SELECT * FROM labelled", "1|one")
	// A subscriber would lack its new column.
	x.direct().expect(t, "SELECT tablename FROM pg_publication_tables WHERE tablename = 'state'")
	x.Exec(t, "DROP PUBLICATION everything")
	postgresTool(t, nil, "pg_dump", backup.URL)
	copied := restore(t, postgresTool(t, nil, "pg_dump", "--schema=public", backup.URL), "DROP SCHEMA public")
	copied.Exec(t, "INSERT INTO sample (id) VALUES (7)")
	check(t, m.db.Close())
}

func TestPublicationOfAllTablesHasNoneOfOurs(t *testing.T) {
	t.Parallel()
	f := newFamily(t, pg, "")
	f.away.Exec(t, "CREATE PUBLICATION everything FOR ALL TABLES")
	f.exec(t, familyIndex)
	f.away.direct().expect(t, "SELECT tablename FROM pg_publication_tables", "child")
}
