package install

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const modulePath = "github.com/mediator/mediator"

var wanted = flag.Bool("install", false, "install the last commit in each way, which takes minutes")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a folder with a clone, a folder for a program beside it, and its own environment.
type site struct {
	*testing.T
	dir string
	env []string
}

func (s site) path(names ...string) string {
	return filepath.Join(append([]string{s.dir}, names...)...)
}

func (s site) run(folder, script string) string {
	s.Helper()
	sh := exec.CommandContext(s.Context(), "sh", "-e", "-c", script)
	sh.Dir, sh.Env = s.path(folder), append(os.Environ(), s.env...)
	output, err := sh.CombinedOutput()
	if err != nil {
		s.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return string(output)
}

func (s site) expect(folder, script, want string) {
	s.Helper()
	if output := s.run(folder, script); !strings.Contains(output, want) {
		s.Errorf("%s\nprinted no %q:\n%s", script, want, output)
	}
}

func (s site) write(text string, names ...string) {
	check(s.T, os.MkdirAll(filepath.Dir(s.path(names...)), 0o700))
	check(s.T, os.WriteFile(s.path(names...), []byte(text), 0o600))
}

// newSite keeps this module's versions out of the user's module cache, which serves the others.
func newSite(t *testing.T) site {
	s := site{T: t, dir: t.TempDir()}
	root, err := filepath.Abs("../..")
	check(t, err)
	s.env = []string{"ROOT=" + root}
	settings := strings.Fields(s.run("", `git clone -q "$ROOT" mediator; go env GOMODCACHE GOPROXY`))
	s.env = []string{
		"CGO_ENABLED=0", "GOFLAGS=-modcacherw -trimpath", "GOSUMDB=off", "GOBIN=" + s.path("bin"), "GOMODCACHE=" + s.path("modules"),
		"GOPROXY=file://" + s.path("proxy") + ",file://" + settings[0] + "/cache/download," + settings[1],
	}
	return s
}

// publishZip puts the clone in the site's proxy, as the module zip of a release.
func (s site) publishZip() {
	const version = "v0.1.0"
	versions := filepath.Join("proxy", modulePath, "@v")
	s.write(version+"\n", versions, "list")
	s.write(`{"Version": "`+version+`"}`, versions, version+".info")
	s.write(s.run("mediator", "cat go.mod"), versions, version+".mod")
	file, err := os.Create(s.path(versions, version+".zip"))
	check(s.T, err)
	check(s.T, zip.CreateFromDir(file, module.Version{Path: modulePath, Version: version}, s.path("mediator")))
	check(s.T, file.Close())
}

func TestREADMEInstalls(t *testing.T) {
	if !*wanted {
		t.Skip("make test-install runs it")
	}
	readme, err := os.ReadFile("../../README.md")
	check(t, err)
	var blocks []string
	for _, m := range regexp.MustCompile("(?s)<!-- run by \\S+install_test.go -->\\s*```\\w+\n(.*?)```").FindAllStringSubmatch(string(readme), -1) {
		blocks = append(blocks, m[1])
	}
	if len(blocks) != 4 {
		t.Fatalf("the README has %d blocks for this test", len(blocks))
	}
	first, program, beside, fetched := blocks[0], blocks[1], blocks[2], blocks[3]
	for name, prepare := range map[string]func(s *site) (steps string){
		"checkout": func(s *site) string {
			// make test is what the CI runs.
			s.expect("mediator", strings.Replace(first, "make test", "make -n test", 1), "all right")
			return beside
		},
		"module zip": func(s *site) string {
			s.publishZip()
			s.run("", "rm -rf mediator")
			return fetched
		},
		"git URL": func(s *site) string {
			s.env = append(s.env, "GOPRIVATE="+modulePath, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
				"GIT_CONFIG_KEY_0=url.file://"+s.path("mediator")+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+modulePath)
			return fetched
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write(program, "app", "main.go")
			s.expect("app", prepare(&s), "Ann 25\n")
			s.expect("app", `../bin/mediator --dsn 'crm=sqlite:crm.db; sales=sqlite:sales.db' --format csv \
				-c 'CREATE JOIN INDEX shop ON customers c JOIN orders o ON o.customer_id = c.id' \
				-c 'SELECT name, sum(amount) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1 USING plan = index'`, "Ann,25\n")
			if modules := s.run("app", "go list -deps ."); strings.Contains(modules, "trinodb") || strings.Contains(modules, "cobra") {
				t.Errorf("the library brings in more than it needs:\n%s", modules)
			}
		})
	}
}
