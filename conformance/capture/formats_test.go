package capture

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/digest"
	members "github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dialects"
)

// writtenFormat is the folder of the fixtures that this release must write too.
const writtenFormat = "v2"

func formatFile(t *testing.T, format, name string) []byte {
	t.Helper()
	return harness.ReadTestdata(t, filepath.Join("formats", format, name))
}

// storeOf writes a store's bytes to a new file.
func storeOf(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "store.db")
	harness.Check(t, os.WriteFile(path, data, 0o600))
	return path
}

func recordedAnswers(t *testing.T, format, flavour string) (answers []recorded) {
	for line := range bytes.Lines(formatFile(t, format, flavour+".jsonl")) {
		var a recorded
		harness.Check(t, json.Unmarshal(line, &a))
		answers = append(answers, a)
	}
	return answers
}

// openAlone opens a fixture's store with no member to turn to.
func openAlone(t *testing.T, flavour, store string) harness.Mediator {
	nowhere := "sqlite:" + filepath.Join(t.TempDir(), "missing", "test.db")
	x := nowhere
	if flavour != harness.SQLite.Name {
		x = flavour + "://app@" + harness.ClosedAddress(t) + "/x"
	}
	return harness.Open(t, "x="+x+"; side="+nowhere+"; "+keptOptions+store)
}

// restoreSampled returns the members as a fixture's maker left them.
func restoreSampled(t *testing.T, format string, k *harness.Kind) (x, side harness.Member) {
	x, side, writes := newSampled(t, k)
	x.Exec(t, writes["first"], writes["second"], writes["unseen"], string(formatFile(t, format, flavourOf(t, x)+".sql")))
	return x, side
}

func TestStoreOfFormat1Answers(t *testing.T) { expectStoresAnswer(t, "v1") }

func TestStoreOfFormat2Answers(t *testing.T) { expectStoresAnswer(t, "v2") }

func expectStoresAnswer(t *testing.T, format string) {
	t.Parallel()
	for _, flavour := range []string{"postgres", "mariadb", "mysql", "sqlite"} {
		t.Run(flavour, func(t *testing.T) {
			m := openAlone(t, flavour, storeOf(t, formatFile(t, format, flavour+".store")))
			for _, a := range recordedAnswers(t, format, flavour) {
				if diff := harness.DiffRows(harness.TypedRows(t, m.Client, a.Query), a.Rows, true); diff != "" {
					t.Errorf("%s\n%s", a.Query, diff)
				}
			}
		})
	}
}

func TestCaptureOfFormat1IsAdopted(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		x, side := restoreSampled(t, "v1", k)
		released := x.Installed(t)
		if k != harness.SQLite {
			expectFormat1Places(t, x)
		}
		m := harness.Open(t, keptOptions+storeOf(t, formatFile(t, "v1", flavourOf(t, x)+".store")), x, side)
		m.Indexed().Expect(t, "SELECT * FROM labelled", "1|one")
		x.Exec(t, "INSERT INTO sample (id) VALUES (6)")
		m.Indexed().Expect(t, "SELECT * FROM labelled", "1|one", "6|six")
		if k == harness.SQLite {
			// Here the stored fingerprint and position outlive a restore, so the history goes on.
			at := m.MarkTick(t, "x")
			m.DropSnapshot(t, 4)
			m.Expect(t, "SELECT id FROM x.sample"+harness.ExactlyAt(at), "1", "2", "4", "5", "6").ExpectRefresh(t, "x", "exact")
		}
		x.Direct().Expect(t, k.InstalledQuery, released...)
		if builds := m.Counter(t, "kept", "builds"); builds != 1 {
			t.Errorf("%d builds", builds)
		}
	})
}

// expectFormat1Places works out a fingerprint and the log's first position as
// format 1 stores them, and expects them to lead to all of the fixture's changes.
func expectFormat1Places(t *testing.T, m harness.Member) {
	own, err := dialects.Open(members.Spec{Name: m.Alias, DSN: m.URL})
	harness.Check(t, err)
	defer own.Close()
	cells := func(query string) []string {
		rows, err := members.TextRows(t.Context(), own.DB, query)
		harness.Check(t, err)
		return slices.Concat(rows...)
	}
	table, err := own.Describe(t.Context(), own.DB, "", "sample")
	harness.Check(t, err)
	var stored []string // The tag, the position and the fingerprint.
	if m.Kind == harness.Postgres {
		stored = cells(`SELECT tag, _mediator.epoch(installation) || '/3:3:/' || date_part('epoch', pg_postmaster_start_time()), concat_ws(':', installation, rel,
			_mediator.digest(_mediator.storage(rel, tag)), _mediator.digest(_mediator.shape(rel)))
			FROM _mediator.state, _mediator.lease, CAST('sample'::regclass AS oid) rel LIMIT 1`)
	} else {
		stored = cells("SELECT tag, CONCAT(installation, ':0'), installation FROM _mediator_state, _mediator_lease LIMIT 1")
		parts, storage := []string{stored[2], cells("SHOW CREATE TABLE sample")[1]}, "innodb_tables"
		if flavourOf(t, m) == "mariadb" {
			storage, parts = "innodb_sys_tables", append(parts, cells(`SELECT UNIX_TIMESTAMP(created), UNIX_TIMESTAMP(create_time)
				FROM information_schema.routines, information_schema.tables
				WHERE routine_schema = DATABASE() AND table_schema = DATABASE() AND table_name = 'sample'`)...)
			for _, role := range []string{"insert", "update", "delete"} {
				parts = append(parts, cells("SHOW CREATE TRIGGER _mediator_"+stored[0]+"_"+role)...)
			}
		} else {
			parts = append(parts, cells(`SELECT event_object_table, CONCAT_WS(' ', trigger_name, UNIX_TIMESTAMP(created), CRC32(action_statement))
				FROM information_schema.triggers WHERE event_object_schema = DATABASE() ORDER BY 2`)...)
		}
		stored[2] = digest.Of(append(parts, cells("SELECT name, t.* FROM information_schema."+storage+" t WHERE name = '"+m.Name+"/sample'")...)...)
	}
	// Any step under the capture lock migrates.
	harness.Check(t, dialects.Capture(own).Release(t.Context(), "nobody"))
	watch := &capture.Watch{Table: table, Tag: stored[0], Fingerprint: stored[2]}
	polled, err := dialects.Capture(own).Poll(t.Context(), capture.Reading{Since: capture.Position(stored[1]), Wants: []capture.Want{{Watch: watch}}})
	harness.Check(t, err)
	deltas := polled.Deltas
	harness.Check(t, deltas[0].Reset)
	var changes []string
	for _, c := range deltas[0].Changes {
		changes = append(changes, fmt.Sprint(c.Old[:min(len(c.Old), 1)], c.New[:min(len(c.New), 1)]))
	}
	if diff := harness.DiffRows(changes, []string{"[] [1]", "[] [2]", "[] [3]", "[] [4]", "[2] [2]", "[0] []", "[] [5]", "[3] []"}, false); diff != "" {
		t.Errorf("the log's keys: %s", diff)
	}
}

var (
	// varyingParts differ from one run to the next: random names and batches, digests, times
	// and estimates.
	varyingParts = regexp.MustCompile(`test_[a-z2-7]{12}|_mediator_[a-z0-9]{16}|'[a-z0-9]{16}'|\b[A-Z2-7]{26}\b|\b[A-Z2-7]{16}/|` +
		`\b[0-9a-f]{32}\b|\b0*\d{16}\b|,"distinct":[\d.]+|images\) VALUES \(\d{1,9},|\d+, 0\)$`)
	// A position may gain parts: expectFormat1Places reads those of format 1.
	placeFields = regexp.MustCompile(`"fingerprints":\[.*?\],"position":"[^/"]*`)
	placeValues = regexp.MustCompile(`[\w.,]+`)
	placeParts  = regexp.MustCompile(`/[^"]*","epoch"`)
)

// normalizeDump sorts a dump, and leaves out the parts that vary between runs.
func normalizeDump(dump []string) []string {
	for i, text := range dump {
		text = placeFields.ReplaceAllStringFunc(text, func(fields string) string { return placeValues.ReplaceAllString(fields, "") })
		dump[i] = varyingParts.ReplaceAllString(placeParts.ReplaceAllString(text, `","epoch"`), "")
	}
	slices.Sort(dump)
	return dump
}

// dumpStore leaves out checkpoints, which a release may drop and build again.
func dumpStore(t *testing.T, path string) []string {
	db, err := sql.Open("sqlite", path)
	harness.Check(t, err)
	defer db.Close()
	return harness.Client{On: db}.Query(t, `SELECT sql FROM sqlite_master WHERE sql IS NOT NULL
		UNION ALL SELECT name || ' ' || value FROM mediator_meta
		UNION ALL SELECT concat_ws(' ', kind, name, dialect, statement) FROM mediator_definitions
		UNION ALL SELECT name || ' ' || iif(name GLOB 'chunk/*' OR name GLOB 'tick/*', 'x' || hex(value), value) FROM mediator_records
		WHERE name NOT GLOB 'checkpoint/*'`).Rows
}

func TestWhatIsWrittenChangesOnlyWithItsVersion(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		x, store, _ := makeFormats(t, k)
		released, _ := restoreSampled(t, writtenFormat, k)
		for what, dumps := range map[string][2][]string{
			"the store": {dumpStore(t, store), dumpStore(t, storeOf(t, formatFile(t, writtenFormat, flavourOf(t, x)+".store")))},
			"capture":   {dumpCapture(t, x), dumpCapture(t, released)},
		} {
			if diff := harness.DiffRows(normalizeDump(dumps[0]), normalizeDump(dumps[1]), true); diff != "" {
				t.Errorf("%s is not written as in %s; docs/operate/formats.md says how to change a format\n%.6000s", what, writtenFormat, diff)
			}
		}
	})
}

func TestDamagedStoreGivesAnErrorOrTheRightAnswer(t *testing.T) {
	t.Parallel()
	const page = 4096
	whole, answers := formatFile(t, "v1", "postgres.store"), recordedAnswers(t, "v1", "postgres")
	refusals := 0
	for at := 0; at < len(whole); at += page {
		data := slices.Clone(whole)
		clear(data[at : at+page])
		m := openAlone(t, "postgres", storeOf(t, data))
		for _, a := range answers {
			if err := m.Attempt(t.Context(), a.Query); err != nil {
				refusals++
				harness.ExpectError(t, fmt.Sprint("without the page at ", at), err, "stor.*damaged")
				break
			}
			if diff := harness.DiffRows(harness.TypedRows(t, m.Client, a.Query), a.Rows, true); diff != "" {
				t.Errorf("without the page at %d: %s\n%s", at, a.Query, diff)
			}
		}
		// Closing stores the history's position, which may meet the damage too.
		_ = m.DB.Close()
	}
	if refusals == 0 {
		t.Error("no damage was noticed")
	}
}

func TestStoreIsPrivateAndHoldsNoPassword(t *testing.T) {
	t.Parallel()
	home := harness.NewMember(t, "home", harness.Postgres, "CREATE TABLE parent (id integer PRIMARY KEY)", "INSERT INTO parent VALUES (1)")
	away := harness.NewMember(t, "away", harness.MySQL, "CREATE TABLE child (id integer PRIMARY KEY, pid integer)")
	folder := t.TempDir()
	m := harness.Open(t, harness.StoreOption+filepath.Join(folder, "store.db"), home, away)
	m.Exec(t, fixture.FamilyIndex)
	m.Exec(t, "CREATE VIEW kin AS "+fixture.ChildIDs)
	for _, name := range []string{"home", "away"} {
		m.TakeSnapshot(t, name+" WITH (history = on, every = '1h')")
	}
	expectPrivate := func(want ...string) {
		files, err := os.ReadDir(folder)
		harness.Check(t, err)
		var names []string
		for _, file := range files {
			names = append(names, file.Name())
			info, err := file.Info()
			harness.Check(t, err)
			if info.Mode().Perm()&0o077 != 0 && filepath.Separator == '/' {
				t.Errorf("%s has the mode %v", file.Name(), info.Mode())
			}
			data, err := os.ReadFile(filepath.Join(folder, file.Name()))
			harness.Check(t, err)
			for _, mem := range []harness.Member{home, away} {
				u := mem.ParsedURL(t)
				if password, _ := u.User.Password(); strings.Contains(string(data), u.Host) || password != "" && strings.Contains(string(data), password) {
					t.Errorf("%s holds the address or the password of %s", file.Name(), mem.Alias)
				}
			}
		}
		if !slices.Equal(names, want) {
			t.Errorf("the files are %q", names)
		}
	}
	expectPrivate("store.db", "store.db-shm", "store.db-wal")
	harness.Check(t, m.DB.Close())
	expectPrivate("store.db")
}

func TestLookingAtAStoreDoesNotMigrateIt(t *testing.T) {
	t.Parallel()
	x, side := restoreSampled(t, "v1", harness.SQLite)
	released := formatFile(t, "v1", "sqlite.store")
	store := storeOf(t, released)
	for _, command := range []string{"status", "doctor", "capture sql", "bubbles"} {
		harness.NewCommand(keptOptions+store, x, side).Expect(t, harness.Words(command))
	}
	after, err := os.ReadFile(store)
	harness.Check(t, err)
	if !bytes.Equal(after, released) {
		t.Error("the store has changed")
	}
	x.Direct().Expect(t, "SELECT version FROM _mediator_state", "1")
}
