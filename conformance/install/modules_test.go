package install

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// mayRaise lists the modules of an ent user that requiring ours may raise, each with its
// reason. docs/reference/modules.md has the same list.
var mayRaise = map[string]string{
	"github.com/google/uuid":        "modernc.org/sqlite requires it",
	"github.com/mattn/go-isatty":    "modernc.org/sqlite requires it",
	"golang.org/x/sync":             "modernc.org/sqlite requires it",
	"golang.org/x/sys":              "modernc.org/sqlite requires it",
	"golang.org/x/term":             "its first tagged version is newer than ent's",
	"github.com/mattn/go-runewidth": "older versions give flags and Indic scripts other widths",
}

// versions returns the version of each module that the module in a folder depends on.
func (s site) versions(folder string) map[string]string {
	s.run(folder, "go list -m all > versions.txt")
	versions := map[string]string{}
	for line := range strings.Lines(s.run(folder, "cat versions.txt")) {
		path, version, _ := strings.Cut(strings.TrimSpace(line), " ")
		versions[path] = version
	}
	return versions
}

// A module's requirements are forced on its users, and on the tools that they build.
// ent's generator stands for those tools: it breaks if clipperhouse/uax29 is raised.
func TestRequiringOurModuleKeepsToolsWorking(t *testing.T) {
	if !*wanted {
		t.Skip("make test-install runs it")
	}
	const buildGenerator = "go build -o ../bin/ent entgo.io/ent/cmd/ent; ../bin/ent help"
	s := newSite(t)
	s.publishZip()
	s.run("", "mkdir app")
	s.run("app", "go mod init example.com/app; go get -tool entgo.io/ent/cmd/ent@v0.14.6; go mod tidy")
	before := s.versions("app")

	s.write("package app\n\nimport _ \""+modulePath+"/driver\"\n", "app", "mediator.go")
	s.run("app", "go get "+modulePath+"/driver@latest; go mod tidy")
	after := s.versions("app")
	if after[modulePath] == "" {
		t.Fatalf("the module does not require ours: %v", after)
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if after[path] != "" && after[path] != before[path] && mayRaise[path] == "" {
			t.Errorf("requiring our module raises %s from %s to %s", path, before[path], after[path])
		}
	}
	s.expect("app", buildGenerator, "generate")

	// SQLite members need this driver, whose own requirements raise golang.org/x/tools.
	s.write("package app\n\nimport _ \"modernc.org/sqlite\"\n", "app", "sqlite.go")
	s.run("app", "go mod tidy")
	s.expect("app", buildGenerator, "generate")
}
