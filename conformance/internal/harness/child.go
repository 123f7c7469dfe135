package harness

import (
	"database/sql"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// ChildDSN is the variable that tells a test that it runs as its own child process.
const ChildDSN = "MEDIATOR_TEST_CHILD_DSN"

// ChildProcess prepares a process that runs the calling test again. There,
// OpenAsChild opens a mediator over the members.
func ChildProcess(t *testing.T, options string, members ...Member) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), ChildDSN+"="+DSNOf(options, members...))
	return cmd
}

// OpenAsChild opens the mediator that ChildProcess described, if this process is the child.
func OpenAsChild(t *testing.T) (m Mediator, isChild bool) {
	dsn := os.Getenv(ChildDSN)
	if dsn == "" {
		return m, false
	}
	db, err := sql.Open("mediator", dsn)
	Check(t, err)
	return Adopt(t, db), true
}

// RunChild runs a child process, whose test must pass.
func RunChild(t *testing.T, child *exec.Cmd) {
	t.Helper()
	output, err := child.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "PASS") {
		t.Fatalf("the child: %v\n%.10000s", err, output)
	}
}
