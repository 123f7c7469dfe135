package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// The command is built once for each suite, into commandFolder.
var (
	commandFolder   string
	commandBuild    sync.Once
	errCommandBuild error
)

func buildCommand(root string) (err error) {
	if commandFolder, err = os.MkdirTemp("", "mediator-command"); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-C", root, "-ldflags=-w", "-o", commandFolder, "./cmd/mediator")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

func removeCommand() { _ = os.RemoveAll(commandFolder) }

// CommandPath builds the mediator command on first use, and returns its path.
func CommandPath(t *testing.T) string {
	root := ProjectRoot(t)
	commandBuild.Do(func() { errCommandBuild = buildCommand(root) })
	Check(t, errCommandBuild)
	return filepath.Join(commandFolder, "mediator")
}

// Command runs the mediator command with one DSN.
type Command struct{ DSN string }

// NewCommand gives the command the DSN that Open would use.
func NewCommand(options string, members ...Member) Command {
	return Command{DSN: DSNOf(options, members...)}
}

// Prepare returns the process without starting it.
func (c Command) Prepare(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), CommandPath(t), args...)
	cmd.Env = append(os.Environ(), "MEDIATOR_DSN="+c.DSN)
	return cmd
}

// Run returns the standard output, and an error that holds the standard error.
func (c Command) Run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var complaints strings.Builder
	cmd := c.Prepare(t, args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	ExpectNoPassword(t, string(output)+complaints.String())
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &complaints)
	}
	return string(output), err
}

// Expect runs the command, which must succeed and print something like each pattern.
func (c Command) Expect(t *testing.T, args []string, patterns ...string) string {
	t.Helper()
	output, err := c.Run(t, args...)
	if err != nil {
		t.Fatalf("mediator %q: %v\n%s", args, err, output)
	}
	ExpectText(t, output, patterns...)
	return output
}

// Words splits a command line at its spaces, and adds more arguments as they are.
func Words(line string, more ...string) []string { return append(strings.Fields(line), more...) }

// FollowDoctor runs the statements that "mediator doctor" has printed for a member.
func FollowDoctor(t *testing.T, m Member, output string) {
	t.Helper()
	_, own, _ := strings.Cut(output, "-- "+m.Alias+" (")
	own, _, _ = strings.Cut("--"+own, "\n\n")
	for statement := range strings.SplitSeq(regexp.MustCompile(`(?m)^--.*\n?`).ReplaceAllString(own+"\n", ""), ";\n") {
		// The servers are shared with other tests.
		if statement != "" && !strings.HasPrefix(statement, "SET GLOBAL") {
			m.Exec(t, statement)
		}
	}
}
