//go:build linux

package soak

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

// server is a database server that the run may kill. It acknowledges commits
// before it has written them, so a kill loses the last ones.
type server struct {
	dir, port, password string
	// admin reaches the server outside the member's database.
	admin   *sql.DB
	owner   *syscall.Credential
	command []string
	running *exec.Cmd
	ended   chan struct{}
}

func newServer(t *testing.T) *server {
	// TMPDIR may be closed to the server's user, or too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "mediator-soak.")
	harness.Check(t, err)
	s := &server{dir: dir, port: harness.FreePort(), password: rand.Text()}
	t.Cleanup(func() {
		s.kill()
		harness.Check(t, os.RemoveAll(dir))
	})
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		harness.Check(t, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		harness.Check(t, os.Chown(dir, uid, gid))
	}
	return s
}

func (s *server) address() string { return "127.0.0.1:" + s.port }

func (s *server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *server) program(command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "LC_ALL=C", "PGPASSWORD="+s.password, "MYSQL_PWD="+s.password)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// tool runs a program to its end, and returns its output.
func (s *server) tool(input string, command ...string) (string, error) {
	var complaints strings.Builder
	cmd := s.program(command...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", command[0], err, &complaints)
	}
	return string(output), err
}

// start tries again if the server ends, as it does while a killed one lingers.
func (s *server) start() error {
	log, err := os.Create(s.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	err = eventually(func() error {
		if !s.alive() {
			cmd, ended := s.program(s.command...), make(chan struct{})
			cmd.Stdout, cmd.Stderr = log, log
			if err := cmd.Start(); err != nil {
				return err
			}
			s.running, s.ended = cmd, ended
			go func() {
				_ = cmd.Wait() // It ends by a signal.
				close(ended)
			}()
		}
		return s.admin.Ping()
	})
	if err != nil {
		text, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%.4000s", s.command[0], err, text)
	}
	return nil
}

func (s *server) alive() bool {
	select {
	case <-s.ended:
		return false
	default:
		return s.running != nil
	}
}

// kill ends the server and its children at once. Any may have ended already.
func (s *server) kill() {
	if !s.alive() {
		return
	}
	_ = s.running.Process.Signal(syscall.SIGSTOP)
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", s.running.Process.Pid))
	for child := range strings.FieldsSeq(string(children)) {
		if pid, err := strconv.Atoi(child); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	_ = s.running.Process.Kill()
	<-s.ended
}

// findProgram returns the first of the names in the folders, or else on PATH.
func findProgram(t *testing.T, folders []string, names ...string) string {
	for _, folder := range append(folders, filepath.SplitList(os.Getenv("PATH"))...) {
		for _, name := range names {
			if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && folder != "" {
				return path
			}
		}
	}
	t.Fatalf("cannot find %s; set MEDIATOR_TEST_PGBIN and MEDIATOR_TEST_MYSQLD", strings.Join(names, " or "))
	return ""
}
