package capture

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

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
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
func newRole(t *testing.T, m harness.Member) (string, harness.Member) {
	name := "role_" + strings.ToLower(rand.Text()[:12])
	m.Exec(t, "CREATE ROLE "+name+" LOGIN PASSWORD '"+harness.Password+"'")
	t.Cleanup(func() { m.Exec(t, "DROP OWNED BY "+name+" CASCADE", "DROP ROLE "+name) })
	as, u := m, m.ParsedURL(t)
	u.User = url.UserPassword(name, harness.Password)
	db, err := sql.Open("postgres", u.String())
	harness.Check(t, err)
	t.Cleanup(func() { db.Close() })
	as.URL, as.DB = u.String(), db
	return name, as
}

// restore loads a dump into a new database, and stops at any error.
func restore(t *testing.T, dump []byte, setup ...string) harness.Member {
	t.Helper()
	copied := harness.NewMember(t, "away", harness.Postgres, setup...)
	postgresTool(t, dump, "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", copied.URL)
	return copied
}

func TestPostgresBackupsRestore(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "away.notify=on")
	name, backup := newRole(t, f.Away)
	f.Away.Exec(t, "GRANT SELECT ON child TO "+name, "ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO "+name)
	f.Exec(t, fixture.FamilyIndex)
	f.Away.Exec(t, fixture.AddEd)
	harness.ExpectText(t, harness.NewCommand("", f.Home, f.Away).Expect(t, []string{"doctor"}), "--exclude-schema=_mediator", "--section=pre-data --section=data")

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
			home := harness.NewMember(t, "home", harness.SQLite, "CREATE TABLE parent (id integer PRIMARY KEY, name text)", "INSERT INTO parent VALUES (1, 'ann'), (2, 'bob')")
			again := fixture.OpenFamily(t, "", home, copied)
			again.Exec(t, fixture.FamilyIndex)
			copied.Exec(t, "DELETE FROM child WHERE id = 20")
			again.ExpectChildren(t, "30", "40")
			harness.Check(t, again.DB.Close())
			if flags == "" { // The dump's own lease has yet to run out.
				harness.NewCommand("", copied).Expect(t, []string{"capture", "remove", "--force", "away"})
			}
			harness.ExpectNothingInstalled(t, copied)
			copied.Direct().Expect(t, "SELECT proname FROM pg_proc WHERE proname LIKE '%mediator%'")
		})
	}
}

func TestOnlyThoseWhoReadEveryCapturedTableReadTheLog(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "mediator.retention=1s")
	f.Away.Exec(t, "CREATE TABLE secrets (id integer PRIMARY KEY, word text)")
	reader, asReader := newRole(t, f.Away)
	partial, asPartial := newRole(t, f.Away)
	joiner, asJoiner := newRole(t, f.Away)
	f.Away.Exec(t, "GRANT SELECT ON child TO "+reader, "GRANT SELECT (id) ON child TO "+partial, "GRANT "+reader+" TO "+joiner)
	const log, denied = "SELECT count(*) FROM _mediator.log WHERE n LIKE '%hush%'", "permission denied"
	mayRead := func(role string) string {
		return "SELECT has_table_privilege('" + role + "', '_mediator.log', 'SELECT')"
	}

	f.Exec(t, fixture.FamilyIndex)
	asReader.Direct().Expect(t, log, "0")
	asJoiner.Direct().Expect(t, log, "0")
	asPartial.Direct().Refuses(t, log, denied)
	asReader.Direct().Refuses(t, "DELETE FROM _mediator.log", denied)
	asReader.Direct().Refuses(t, `CREATE TEMP TABLE forged (id int);
		CREATE TRIGGER forge AFTER INSERT ON forged FOR EACH ROW EXECUTE FUNCTION public._mediator_capture('tag')`, denied)
	f.Away.Exec(t, "REVOKE "+reader+" FROM "+joiner)
	asJoiner.Direct().Refuses(t, log, denied)

	f.Exec(t, "CREATE JOIN INDEX hidden ON home.parent p JOIN away.secrets s ON s.id = p.id")
	f.Away.Exec(t, "INSERT INTO secrets VALUES (1, 'hush')")
	asReader.Direct().Refuses(t, log, denied)
	f.Exec(t, "DROP JOIN INDEX hidden")
	f.Away.Direct().Await(t, mayRead(reader), "true")
	asReader.Direct().Expect(t, log, "0")

	f.Away.Exec(t, "INSERT INTO child VALUES (30, 1, 'hush')", "DELETE FROM child WHERE id = 30", "REVOKE SELECT ON child FROM "+reader, "GRANT SELECT ON child TO "+partial)
	f.Away.Direct().Await(t, mayRead(reader), "false")
	f.Away.Direct().Await(t, mayRead(partial), "true")
	asPartial.Direct().Expect(t, log, "0")
	harness.Check(t, f.DB.Close())
}

func TestUpgradeMendsTheBackupsOfFormat1(t *testing.T) {
	t.Parallel()
	x, side := restoreSampled(t, "v1", harness.Postgres)
	name, backup := newRole(t, x)
	backup.URL, _, _ = strings.Cut(backup.URL, "?") // Only our driver takes settings there.
	x.Exec(t, "GRANT SELECT ON sample TO "+name, "CREATE PUBLICATION everything FOR ALL TABLES")
	m := harness.Open(t, keptOptions+storeOf(t, formatFile(t, "v1", "postgres.store")), x, side)
	m.Indexed().Expect(t, "SELECT * FROM labelled", "1|one")
	// A subscriber would lack its new column.
	x.Direct().Expect(t, "SELECT tablename FROM pg_publication_tables WHERE tablename = 'state'")
	x.Exec(t, "DROP PUBLICATION everything")
	postgresTool(t, nil, "pg_dump", backup.URL)
	copied := restore(t, postgresTool(t, nil, "pg_dump", "--schema=public", backup.URL), "DROP SCHEMA public")
	copied.Exec(t, "INSERT INTO sample (id) VALUES (7)")
	harness.Check(t, m.DB.Close())
}

func TestPublicationOfAllTablesHasNoneOfOurs(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	f.Away.Exec(t, "CREATE PUBLICATION everything FOR ALL TABLES")
	f.Exec(t, fixture.FamilyIndex)
	f.Away.Direct().Expect(t, "SELECT tablename FROM pg_publication_tables", "child")
}
