package layout

import (
	"errors"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/mediator/mediator/"
)

// packages returns those of both modules, by their folders.
func packages(t *testing.T) map[string]*build.Package {
	t.Helper()
	found := map[string]*build.Package{}
	err := fs.WalkDir(os.DirFS(root), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == "." {
			return err
		}
		if name := entry.Name(); name == "testdata" || strings.HasPrefix(name, ".") {
			return fs.SkipDir
		}
		p, err := build.ImportDir(filepath.Join(root, dir), 0)
		if _, empty := errors.AsType[*build.NoGoError](err); empty {
			return nil
		}
		found[dir] = p
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// documentedOrder lists the packages in the first column of the table.
func documentedOrder(t *testing.T) (order []string) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Packages")
	section, _, _ = strings.Cut(section, "## Tests")
	for _, row := range regexp.MustCompile("(?m)^\\| (`[^|]+) \\|").FindAllStringSubmatch(section, -1) {
		order = append(order, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	return order
}

func TestImportsRunDownTheTable(t *testing.T) {
	order, all := documentedOrder(t), packages(t)
	for _, dir := range order {
		if all[dir] == nil {
			t.Errorf("docs/architecture.md lists %s, which is no package", dir)
		}
	}
	for dir, p := range all {
		if strings.HasPrefix(dir, "conformance") {
			continue
		}
		place := slices.Index(order, dir)
		if place < 0 {
			t.Errorf("add %s to the table in docs/architecture.md, before all that it imports", dir)
			continue
		}
		for _, path := range p.Imports {
			if imported, ours := strings.CutPrefix(path, module); ours && slices.Index(order, imported) < place {
				t.Errorf("%s imports %s, which does not stand after it in docs/architecture.md", dir, imported)
			}
		}
	}
}

func TestOnlyTheParserImportsSQLParser(t *testing.T) {
	for dir, p := range packages(t) {
		if imports := slices.Contains(p.Imports, "github.com/xwb1989/sqlparser"); imports != (dir == "internal/syntax/parse") {
			t.Errorf("%s imports sqlparser: %t", dir, imports)
		}
	}
}

func TestEveryPackageSaysWhatItIsFor(t *testing.T) {
	for dir, p := range packages(t) {
		if p.Doc == "" {
			t.Errorf("%s has no package comment", dir)
		}
	}
}
