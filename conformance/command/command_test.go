package command

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestCommandPrintsValuesInEachFormat(t *testing.T) {
	t.Parallel()
	home := harness.NewMember(t, "home", harness.Postgres, "CREATE TABLE v (id integer, s text, d numeric, b bytea, j jsonb, day date, at timestamp, ok boolean)",
		`INSERT INTO v VALUES (1, E'a,"b"\n\033[2J', 12345678901234567890.10, '\x00ff', '{"k": [1]}', '2026-01-31', '2026-01-31 12:00:00.5', true),
			(22, '', 'NaN', NULL, NULL, NULL, NULL, NULL)`)
	o := harness.NewCommand("", home)
	for _, plan := range []string{"auto", "live"} {
		query := "SELECT *, id FROM home.v ORDER BY 1" + harness.Using("plan = "+plan)
		for format, want := range map[string]string{
			"csv": "id,s,d,b,j,day,at,ok,id\n1,\"a,\"\"b\"\"\n\033[2J\",12345678901234567890.10,\\x00ff,\"{\"\"k\"\": [1]}\",2026-01-31,2026-01-31 12:00:00.5,true,1\n" +
				"22,\"\",NaN,,,,,,22\n",
			"json": `[
  {"id": 1, "s": "a,\"b\"\n\u001b[2J", "d": 12345678901234567890.10, "b": "\\x00ff", "j": {"k":[1]}, "day": "2026-01-31", "at": "2026-01-31 12:00:00.5", "ok": true, "id_2": 1},
  {"id": 22, "s": "", "d": "NaN", "b": null, "j": null, "day": null, "at": null, "ok": null, "id_2": 22}
]
`,
			"table": `id  s                                     d  b       j           day         at                     ok    id
--  --------------  -----------------------  ------  ----------  ----------  ---------------------  ----  --
 1  a,"b"\n\x1b[2J  12345678901234567890.10  \x00ff  {"k": [1]}  2026-01-31  2026-01-31 12:00:00.5  true   1
22                                      NaN  NULL    NULL        NULL        NULL                   NULL  22
(2 rows)

`,
		} {
			harness.ExpectPrinted(t, o.Expect(t, harness.Words("--format "+format+" -c", query)), want)
		}
	}
}

func TestCommandRunsScriptsUpToTheirFirstFailure(t *testing.T) {
	t.Parallel()
	f, dir := fixture.NewFamily(t, harness.MySQL, ""), t.TempDir()
	save := func(name, text string) string {
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
		return filepath.Join(dir, name)
	}
	dsn, o := save("dsn", "# Ours\nhome="+f.Home.URL+"\naway="+f.Away.URL+"\n"), harness.Command{DSN: "not=a DSN"}
	const add = "INSERT INTO away.child VALUES (%d, 1, '%[1]d;');\n"
	o.Expect(t, harness.Words("--format csv --dsn-file", dsn, save("good.sql", "BEGIN;\n"+fmt.Sprintf(add, 30)+"COMMIT;\n"+fixture.ChildIDs+" ORDER BY 1")), "^id\n10\n20\n30\n$")
	for text, want := range map[string]string{
		fmt.Sprintf(add, 40) + "\nSELECT ghost FROM " + fixture.FamilyJoin + ";\n" + fmt.Sprintf(add, 50): "bad.sql, in the statement from line 3.*ghost",
		fmt.Sprintf(add, 60) + "SELECT 'open": "bad.sql: unterminated.*line 2",
		"BEGIN;" + fmt.Sprintf(add, 70):       "rolled back",
	} {
		_, err := o.Run(t, "--dsn-file", dsn, save("bad.sql", text))
		harness.ExpectError(t, text, err, want)
	}
	f.Expect(t, fixture.ChildIDs, "10", "20", "30", "40")
	url := "postgres://app:" + harness.Password + "@" + harness.ClosedAddress(t) + "/crm"
	for want, line := range map[string]string{
		"no DSN": "status", "neither a command nor a file": "statsu --dsn-file " + dsn, "table, csv, spreadsheet and json": "--format xml",
		"follows --dsn": "crm=" + url + " --dsn-file " + dsn, "takes a file": "--dsn-file " + url, "member crm": "status --dsn crm=" + url,
		"the store|store in PostgreSQL": "status --dsn crm=sqlite::memory:;mediator.store=" + url,
	} {
		_, err := harness.Command{}.Run(t, harness.Words(line)...)
		harness.ExpectError(t, line, err, want)
	}
}

func TestStatusShowsEachProcessAndStartsNothing(t *testing.T) {
	t.Parallel()
	store := harness.NewSharedStore(t)
	f := fixture.NewFamily(t, harness.MySQL, store)
	o := harness.NewCommand(store, f.Home, f.Away)
	f.Exec(t, fixture.FamilyIndex)
	f.TakeSnapshot(t, "home")
	f.Away.Exec(t, fixture.AddEd)
	type status struct {
		Members []struct {
			Member, State string
			LogRows       int `json:"log_rows"`
		}
		Indexes []struct {
			Index, State string
			Tuples       int
		}
		Snapshots []struct{ Member string }
	}
	read := func() string {
		var s status
		harness.Check(t, json.Unmarshal([]byte(o.Expect(t, harness.Words("status --format json"))), &s))
		return fmt.Sprint(s)
	}
	harness.Eventually(t, "status", func() string {
		return harness.DiffRows([]string{read()}, []string{"{[{home up 0} {away up 1}] [{family ready 3}] [{home}]}"}, true)
	})
	o.Expect(t, harness.Words("status"), `away +mysql +up +1 +1 +1`, fmt.Sprintf(`family +\S+:%d +ready +3`, os.Getpid()))
	harness.Check(t, f.DB.Close())
	o.Expect(t, harness.Words("capture remove --force"), "away: removed 3 triggers")
	harness.ExpectPrinted(t, read(), "{[{home up 0} {away up 0}] [{family checkpointed 3}] [{home}]}")
	harness.ExpectNothingInstalled(t, f.Home, f.Away)

	output, err := harness.NewCommand(store, f.Home, f.Away.Unreachable(t)).Run(t, "status")
	harness.ExpectError(t, "status", err, "member away")
	harness.ExpectText(t, output, "home +postgres +up", "away +mysql +down")
}

func TestDoctorMendsAMissingDefiner(t *testing.T) {
	t.Parallel()
	f, store := fixture.NewFamily(t, harness.MySQL, ""), harness.NewStore(t)
	away, account := f.Away.AsInstaller(t)
	m := harness.Open(t, store, f.Home, away)
	m.Exec(t, fixture.FamilyIndex)
	harness.Check(t, m.DB.Close())
	f.Away.Exec(t, "DROP USER "+account)
	f.Away.Direct().Refuses(t, fixture.AddEd, "definer")
	o := harness.NewCommand(store, f.Home, f.Away)
	output, err := o.Run(t, "doctor")
	harness.ExpectError(t, "doctor", err, "found 1 problem")
	harness.ExpectText(t, output, "PROBLEM: the triggers run as "+account+".*does not exist")
	harness.FollowDoctor(t, f.Away, output)
	f.Away.Exec(t, fixture.AddEd)
	o.Expect(t, harness.Words("doctor away"), "all is well")
}

func TestOrphanedCaptureIsFoundAndRemoved(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, harness.NewStore(t))
		f.Exec(t, fixture.FamilyIndex)
		harness.Check(t, f.DB.Close())
		o := harness.NewCommand("", f.Home, f.Away)
		o.Expect(t, harness.Words("doctor"))
		_, err := o.Run(t, harness.Words("capture remove away")...)
		harness.ExpectError(t, "capture remove", err, "member away", "leased", "--force")
		for _, m := range []harness.Member{f.Home, f.Away} {
			table, _, _ := strings.Cut(strings.Replace(m.Kind.LogTable, "log", "lease", 1), " ")
			m.Exec(t, "UPDATE "+table+" SET expires = 0")
		}
		output, err := o.Run(t, "doctor")
		harness.ExpectError(t, "doctor", err, "found 2 problems")
		harness.ExpectText(t, output, "orphaned capture: .* on child")
		harness.FollowDoctor(t, f.Away, output)
		o.Expect(t, harness.Words("capture remove"), "home: removed", "away: nothing is installed")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
	})
}

func TestCaptureSQLIsWhatGetsInstalled(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		o := harness.NewCommand("", f.Home, f.Away)
		o.Expect(t, harness.Words("capture sql", fixture.FamilyIndex), "-- home .*TRIGGER.*parent.*-- away .*TRIGGER.*child")
		script := o.Expect(t, harness.Words("capture sql away.child"))
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
		objects := func() (names []string) {
			for _, name := range f.Away.Installed(t) {
				names = append(names, harness.TriggerName.ReplaceAllString(name, ""))
			}
			return names
		}
		statements := []string{script}
		if k == harness.MySQL {
			statements = strings.Split(strings.TrimSuffix(script[strings.Index(script, "DELIMITER ;;")+len("DELIMITER ;;"):], ";;\n\nDELIMITER ;\n\n"), ";;\n")
		}
		f.Away.Exec(t, append(statements, fixture.AddEd)...)
		f.Away.Direct().Expect(t, "SELECT count(*) FROM "+k.LogTable, "1")
		previewed := objects()
		o.Expect(t, harness.Words("capture remove away"), "removed")
		f.Exec(t, fixture.FamilyIndex)
		if diff := harness.DiffRows(previewed, objects(), false); diff != "" {
			t.Error(diff)
		}
	})
}

func TestBubblesShowsTheCutThatTheQueryGets(t *testing.T) {
	t.Parallel()
	store := harness.NewStore(t)
	f := fixture.NewFamily(t, harness.SQLite, store)
	o := harness.NewCommand(store, f.Home, f.Away)
	_, err := o.Run(t, "bubbles")
	harness.ExpectError(t, "bubbles", err, "no snapshots")
	for range 3 {
		f.TakeSnapshot(t, "home")
		f.TakeSnapshot(t, "away")
	}
	o.Expect(t, harness.Words("bubbles"), "away +·+○", "home +·+○")
	query := fixture.FamilyNames + harness.Using("icb = '1ms'", "ocb = '1h'")
	a := f.Query(t, query)
	for _, use := range a.Report.Snapshots {
		o.Expect(t, harness.Words("bubbles", query), fmt.Sprintf("%s +snapshot %d, %s band", use.Member, use.ID, use.Band), a.Report.Cut.Format("15:04:05.000"), "░.*●")
	}
	var picture struct {
		Circles []struct {
			Class string `xml:"class,attr"`
		} `xml:"circle"`
	}
	harness.Check(t, xml.Unmarshal([]byte(o.Expect(t, harness.Words("bubbles --svg -", query))), &picture))
	harness.ExpectText(t, fmt.Sprint(picture.Circles), `^\[(\{bubble\} ){3}\{chosen\} (\{bubble\} ){3}\{chosen\}`)
	o.Expect(t, harness.Words("bubbles", fixture.FamilyNames+harness.Using("max_age = '1ms'")), "◆", "full refresh")
	f.Expect(t, "SELECT count(*) FROM mediator.snapshots", "6")
}
