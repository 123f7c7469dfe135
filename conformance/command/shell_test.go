//go:build unix

package command

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// terminal is a shell in a pseudo-terminal.
type terminal struct {
	*testing.T
	cmd      *exec.Cmd
	keyboard *os.File

	mu     sync.Mutex
	unread string
}

func openShell(t *testing.T, o harness.Command, history string) *terminal {
	term := &terminal{T: t, cmd: o.Prepare(t)}
	term.cmd.Env = append(term.cmd.Env, "TERM=xterm", "MEDIATOR_HISTORY="+history)
	var err error
	term.keyboard, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 200})
	harness.Check(t, err)
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(term, term.keyboard) }) // It ends with the shell.
	t.Cleanup(func() { reading.Wait(); term.keyboard.Close() })
	term.press("", prompt)
	return term
}

const prompt = "mediator> "

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.unread += string(data)
	return len(data), nil
}

// press types keys, and waits for each pattern in turn.
func (term *terminal) press(keys string, patterns ...string) {
	term.Helper()
	_, err := term.keyboard.WriteString(keys)
	harness.Check(term, err)
	for _, pattern := range patterns {
		harness.Eventually(term, "after "+keys+", want "+pattern, func() string {
			term.mu.Lock()
			defer term.mu.Unlock()
			at := regexp.MustCompile(pattern).FindStringIndex(term.unread)
			if at == nil {
				return "the screen has " + term.unread
			}
			term.unread = term.unread[at[1]:]
			return ""
		})
	}
}

func TestShell(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	away, wire := f.Away.Proxied(t)
	fixture.AddBulk(t, f.Away, 10_000)
	o, history := harness.NewCommand("", f.Home, away), filepath.Join(t.TempDir(), "history")
	term := openShell(t, o, history)
	term.press("\\d\r", `away +public +child`, `home +main +parent`, prompt)
	term.press("\\d away.child\r", `name +varchar\(40\)`, prompt)
	term.press("sel\t c.id FROM aw\tch\t c, ho\tp\t p\r", `-> `)
	term.press("WHERE c.pi\t = p.id AND p.na\t = 'a;\r", `\n +-> `)
	term.press("' OR c.id = 20 AND p.id = 1;\r", `\n20\r\n\(1 row\)`, prompt)
	term.press("SELECT ghost FROM away.child;\r", `ERROR: .*ghost`, prompt)
	term.press("SELECT pg_sleep(600) FROM away.child;\r", `\n`)
	f.Away.Direct().Await(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'", "1")
	term.press("\x03", "cancelled", prompt)
	term.press("BEGIN;\r", `mediator\*> `)
	term.press("ROLLBACK; -- password\r", `\n`, prompt)
	for statement, bar := range map[string]string{
		"CREATE SNAPSHOT OF away (bulk)": "snapshot away █", "CREATE JOIN INDEX i ON away.bulk b JOIN away.bulk c ON c.id = b.id INCLUDE (*)": "index i █",
	} {
		wire.HoldAfter(9000 * fixture.BulkWidth)
		term.press(statement+";\r", bar+`[█░]+ +\d+%`)
		wire.Resume()
		term.press("", prompt)
	}
	term.press("SELECT 6 * 7\r", `-> `)
	term.press("\\dm\r", "away +postgres", `-> `)
	term.press(";\r", "42", prompt)
	term.press("\x04")
	harness.Check(t, term.cmd.Wait())
	harness.ExpectNothingInstalled(t, f.Away)

	term = openShell(t, o, history)
	term.press("\x1b[A\r", "42", prompt)
	term.press("\\q\r")
	harness.Check(t, term.cmd.Wait())
	saved, err := os.ReadFile(history)
	harness.Check(t, err)
	if info, err := os.Stat(history); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(string(saved), "password") {
		t.Errorf("the history is not private: %v, %v\n%s", info, err, saved)
	}
}
