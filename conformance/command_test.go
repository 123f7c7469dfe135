package conformance

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func args(line string, more ...string) []string { return append(strings.Fields(line), more...) }

func TestCommandPrintsValuesInEachFormat(t *testing.T) {
	t.Parallel()
	home := newMember(t, "home", pg, "CREATE TABLE v (id integer, s text, d numeric, b bytea, j jsonb, day date, at timestamp, ok boolean)",
		`INSERT INTO v VALUES (1, E'a,"b"\n\033[2J', 12345678901234567890.10, '\x00ff', '{"k": [1]}', '2026-01-31', '2026-01-31 12:00:00.5', true),
			(22, '', 'NaN', NULL, NULL, NULL, NULL, NULL)`)
	o := operator{dsnOf("", home)}
	for _, plan := range []string{"auto", "live"} {
		query := "SELECT *, id FROM home.v ORDER BY 1" + using("plan = "+plan)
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
			expectPrinted(t, o.expect(t, args("--format "+format+" -c", query)), want)
		}
	}
}

func TestCommandRunsScriptsUpToTheirFirstFailure(t *testing.T) {
	t.Parallel()
	f, dir := newFamily(t, my, ""), t.TempDir()
	save := func(name, text string) string {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))
		return filepath.Join(dir, name)
	}
	dsn, o := save("dsn", "# Ours\nhome="+f.home.URL+"\naway="+f.away.URL+"\n"), operator{"not=a DSN"}
	const add = "INSERT INTO away.child VALUES (%d, 1, '%[1]d;');\n"
	o.expect(t, args("--format csv --dsn-file", dsn, save("good.sql", "BEGIN;\n"+fmt.Sprintf(add, 30)+"COMMIT;\n"+childIDs+" ORDER BY 1")), "^id\n10\n20\n30\n$")
	for text, want := range map[string]string{
		fmt.Sprintf(add, 40) + "\nSELECT ghost FROM " + familyJoin + ";\n" + fmt.Sprintf(add, 50): "bad.sql, in the statement from line 3.*ghost",
		fmt.Sprintf(add, 60) + "SELECT 'open":                                                     "bad.sql: unterminated.*line 2",
		"BEGIN;" + fmt.Sprintf(add, 70):                                                           "rolled back",
	} {
		_, err := o.run(t, "--dsn-file", dsn, save("bad.sql", text))
		expectError(t, text, err, want)
	}
	f.expect(t, childIDs, "10", "20", "30", "40")
	url := "postgres://app:" + secret + "@" + closedAddress(t) + "/crm"
	for want, line := range map[string]string{
		"no DSN": "status", "neither a command nor a file": "statsu --dsn-file " + dsn, "table, csv, spreadsheet and json": "--format xml",
		"follows --dsn": "crm=" + url + " --dsn-file " + dsn, "takes a file": "--dsn-file " + url, "member crm": "status --dsn crm=" + url,
		"the store|store in PostgreSQL": "status --dsn crm=sqlite::memory:;mediator.store=" + url,
	} {
		_, err := operator{}.run(t, args(line)...)
		expectError(t, line, err, want)
	}
}

func TestStatusShowsEachProcessAndStartsNothing(t *testing.T) {
	t.Parallel()
	store := newSharedStore(t)
	f := newFamily(t, my, store)
	o := operator{dsnOf(store, f.home, f.away)}
	f.exec(t, familyIndex)
	f.take(t, "home")
	f.away.Exec(t, addEd)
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
		check(t, json.Unmarshal([]byte(o.expect(t, args("status --format json"))), &s))
		return fmt.Sprint(s)
	}
	eventually(t, "status", func() string {
		return diffRows([]string{read()}, []string{"{[{home up 0} {away up 1}] [{family ready 3}] [{home}]}"}, true)
	})
	o.expect(t, args("status"), `away +mysql +up +1 +1 +1`, fmt.Sprintf(`family +\S+:%d +ready +3`, os.Getpid()))
	check(t, f.db.Close())
	o.expect(t, args("capture remove --force"), "away: removed 3 triggers")
	expectPrinted(t, read(), "{[{home up 0} {away up 0}] [{family checkpointed 3}] [{home}]}")
	expectNothingInstalled(t, f.home, f.away)

	output, err := operator{dsnOf(store, f.home, f.away.unreachable(t))}.run(t, "status")
	expectError(t, "status", err, "member away")
	expectText(t, output, "home +postgres +up", "away +mysql +down")
}

// mend runs what the doctor has printed for a member.
func mend(t *testing.T, m member, output string) {
	t.Helper()
	_, own, _ := strings.Cut(output, "-- "+m.name+" (")
	own, _, _ = strings.Cut("--"+own, "\n\n")
	for statement := range strings.SplitSeq(regexp.MustCompile(`(?m)^--.*\n?`).ReplaceAllString(own+"\n", ""), ";\n") {
		// The servers are shared with other tests.
		if statement != "" && !strings.HasPrefix(statement, "SET GLOBAL") {
			m.Exec(t, statement)
		}
	}
}

func TestDoctorMendsPrivileges(t *testing.T) {
	t.Parallel()
	forKinds(t, serverKinds, func(t *testing.T, k *kind) {
		s := newGuardedShop(t, k)
		s.admin.Exec(t, s.names.Replace(map[*kind]string{pg: "GRANT CONNECT ON DATABASE shop TO ", my: "GRANT SELECT ON shop.orders TO "}[k])+s.account)
		if k == my && s.admin.logsBinary(t) {
			s.admin.Exec(t, "GRANT SUPER ON *.* TO "+s.account)
		}
		away, u := s.admin, s.admin.url(t)
		u.User = url.UserPassword(s.account, secret)
		away.URL = u.String()
		o := operator{dsnOf("", s.home, away)}
		output := o.expect(t, args("doctor away"), "advice: the account", "GRANT")
		open(t, "", s.home, away).refuses(t, "CREATE JOIN INDEX trial ON "+ordersJoin, "member away")
		mend(t, s.admin, output)
		o.expect(t, args("doctor away"), "all is well")
		check(t, useIndex(t, s, open(t, "", s.home, away)))
	})
}

func TestDoctorMendsAMissingDefiner(t *testing.T) {
	t.Parallel()
	f, store := newFamily(t, my, ""), newStore(t)
	away, account := f.away.asInstaller(t)
	m := open(t, store, f.home, away)
	m.exec(t, familyIndex)
	check(t, m.db.Close())
	f.away.Exec(t, "DROP USER "+account)
	f.away.direct().refuses(t, addEd, "definer")
	o := operator{dsnOf(store, f.home, f.away)}
	output, err := o.run(t, "doctor")
	expectError(t, "doctor", err, "found 1 problem")
	expectText(t, output, "PROBLEM: the triggers run as "+account+".*does not exist")
	mend(t, f.away, output)
	f.away.Exec(t, addEd)
	o.expect(t, args("doctor away"), "all is well")
}

func TestOrphanedCaptureIsFoundAndRemoved(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, newStore(t))
		f.exec(t, familyIndex)
		check(t, f.db.Close())
		o := operator{dsnOf("", f.home, f.away)}
		o.expect(t, args("doctor"))
		_, err := o.run(t, args("capture remove away")...)
		expectError(t, "capture remove", err, "member away", "leased", "--force")
		for _, m := range []member{f.home, f.away} {
			table, _, _ := strings.Cut(strings.Replace(m.kind.log, "log", "lease", 1), " ")
			m.Exec(t, "UPDATE "+table+" SET expires = 0")
		}
		output, err := o.run(t, "doctor")
		expectError(t, "doctor", err, "found 2 problems")
		expectText(t, output, "orphaned capture: .* on child")
		mend(t, f.away, output)
		o.expect(t, args("capture remove"), "home: removed", "away: nothing is installed")
		expectNothingInstalled(t, f.home, f.away)
	})
}

func TestCaptureSQLIsWhatGetsInstalled(t *testing.T) {
	t.Parallel()
	forKinds(t, allKinds, func(t *testing.T, k *kind) {
		f := newFamily(t, k, "")
		o := operator{dsnOf("", f.home, f.away)}
		o.expect(t, args("capture sql", familyIndex), "-- home .*TRIGGER.*parent.*-- away .*TRIGGER.*child")
		script := o.expect(t, args("capture sql away.child"))
		expectNothingInstalled(t, f.home, f.away)
		objects := func() (names []string) {
			for _, name := range f.away.installed(t) {
				names = append(names, triggerName.ReplaceAllString(name, ""))
			}
			return names
		}
		statements := []string{script}
		if k == my {
			statements = strings.Split(strings.TrimSuffix(script[strings.Index(script, "DELIMITER ;;")+len("DELIMITER ;;"):], ";;\n\nDELIMITER ;\n\n"), ";;\n")
		}
		f.away.Exec(t, append(statements, addEd)...)
		f.away.direct().expect(t, "SELECT count(*) FROM "+k.log, "1")
		previewed := objects()
		o.expect(t, args("capture remove away"), "removed")
		f.exec(t, familyIndex)
		if diff := diffRows(previewed, objects(), false); diff != "" {
			t.Error(diff)
		}
	})
}

func TestBubblesShowsTheCutThatTheQueryGets(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	f := newFamily(t, sq, store)
	o := operator{dsnOf(store, f.home, f.away)}
	_, err := o.run(t, "bubbles")
	expectError(t, "bubbles", err, "no snapshots")
	for range 3 {
		f.take(t, "home")
		f.take(t, "away")
	}
	o.expect(t, args("bubbles"), "away +·+○", "home +·+○")
	query := familyNames + using("icb = '1ms'", "ocb = '1h'")
	a := f.query(t, query)
	for _, use := range a.report.Snapshots {
		o.expect(t, args("bubbles", query), fmt.Sprintf("%s +snapshot %d, %s band", use.Member, use.ID, use.Band), a.report.Cut.Format("15:04:05.000"), "░.*●")
	}
	var picture struct {
		Circles []struct {
			Class string `xml:"class,attr"`
		} `xml:"circle"`
	}
	check(t, xml.Unmarshal([]byte(o.expect(t, args("bubbles --svg -", query))), &picture))
	expectText(t, fmt.Sprint(picture.Circles), `^\[(\{bubble\} ){3}\{chosen\} (\{bubble\} ){3}\{chosen\}`)
	o.expect(t, args("bubbles", familyNames+using("max_age = '1ms'")), "◆", "full refresh")
	f.expect(t, "SELECT count(*) FROM mediator.snapshots", "6")
}
