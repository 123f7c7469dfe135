package manual

import (
	"database/sql"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/DATA-DOG/go-sqlmock"

	"github.com/mediator/mediator/conformance/examples"
	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// example is a block of code in the manual. The line before it may name its
// source, as in <!-- from conformance/examples/bun.go -->, or the test that it is run by.
type example struct{ page, relation, file, language, text string }

var codeBlock = regexp.MustCompile("(?s)(?:<!-- (from|run by) (\\S+) -->\\s*)?```(\\w*)\n(.*?)```")

func readProjectFile(t *testing.T, path string) string {
	data, err := os.ReadFile(filepath.Join(harness.ProjectRoot(t), path))
	harness.Check(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func examplesOf(t *testing.T, page string) (all []example) {
	for _, m := range codeBlock.FindAllStringSubmatch(readProjectFile(t, page), -1) {
		all = append(all, example{page, m[1], m[2], m[3], m[4]})
	}
	return all
}

// manualShop has the tables that the manual speaks of.
func manualShop(t *testing.T) []harness.Member {
	return []harness.Member{
		harness.NewMember(t, "crm", harness.Postgres, "CREATE TABLE customers (id bigint PRIMARY KEY, name text, region text, blocked boolean, words tsvector)",
			"INSERT INTO customers VALUES (1, 'Ann', 'north', true, 'ann')"),
		harness.NewMember(t, "sales", harness.MySQL, "CREATE TABLE totals (customer bigint PRIMARY KEY, amount decimal(10, 2))",
			"CREATE TABLE orders (id bigint PRIMARY KEY, customer_id bigint, product_id bigint, amount decimal(10, 2), placed_at datetime, status text, state text)",
			"INSERT INTO orders VALUES (1, 1, 1, 5, '2026-01-01', 'paid', 'new')"),
		harness.NewMember(t, "catalog", harness.SQLite, "CREATE TABLE products (id integer PRIMARY KEY)", "INSERT INTO products VALUES (1)"),
	}
}

func TestEveryExampleOfTheManualIsCompiledOrRun(t *testing.T) {
	t.Parallel()
	// words ignores indentation and line ends.
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, page := range manualPages(t) {
		for _, e := range examplesOf(t, page) {
			switch {
			case e.relation == "from":
				if !strings.Contains(words(readProjectFile(t, e.file)), words(e.text)) {
					t.Errorf("%s shows code that %s does not have:\n%s", page, e.file, e.text)
				}
			case e.relation == "run by":
				if !strings.Contains(readProjectFile(t, e.file), path.Base(page)) {
					t.Errorf("%s does not read %s", e.file, page)
				}
			case e.language == "ini":
				db, err := sql.Open("mediator", e.text)
				harness.Check(t, err)
				harness.Check(t, db.Close())
			case e.language == "sql":
				t.Run(page, e.runSQL)
			case e.language == "sh":
				t.Run(page, e.runShell)
			case e.language != "text":
				t.Errorf("nothing checks this example of %s:\n%s", page, e.text)
			}
		}
	}
}

var fixedCut = regexp.MustCompile(`cut = '.*?'`)

func (e example) runSQL(t *testing.T) {
	m, text := harness.Open(t, "", manualShop(t)...), e.text
	if fixedCut.MatchString(text) {
		text = fixedCut.ReplaceAllString(text, harness.CutAt(m.TakeSnapshot(t, "sales"+harness.WithHistory).At))
	}
	for statement := range strings.SplitSeq(regexp.MustCompile(`--.*`).ReplaceAllString(text, ""), ";") {
		var args []any
		switch {
		case strings.TrimSpace(statement) == "":
			continue
		case strings.Contains(statement, "$2"):
			args = []any{1, 5}
		case strings.Contains(statement, "$1"):
			args = []any{"{1}"}
		}
		m.Query(t, statement, args...)
	}
}

func (e example) runShell(t *testing.T) {
	sh := exec.CommandContext(t.Context(), "sh", "-e", "-c", e.text)
	sh.Dir = t.TempDir()
	sh.Env = append(os.Environ(), "PATH="+filepath.Dir(harness.CommandPath(t))+string(os.PathListSeparator)+os.Getenv("PATH"),
		"MEDIATOR_DSN="+harness.DSNOf(harness.NewStore(t), manualShop(t)...))
	if output, err := sh.CombinedOutput(); err != nil {
		t.Errorf("%s\n%v\n%s", e.text, err, output)
	}
}

func TestBasicExamplesRun(t *testing.T) {
	t.Parallel()
	shop := manualShop(t)
	db, err := examples.OpenBorrowing(shop[0].DB, shop[1].URL)
	harness.Check(t, err)
	name, err := examples.Order(t.Context(), harness.Adopt(t, db).DB)
	harness.Check(t, err)
	shop[1].Direct().Expect(t, "SELECT id FROM orders", "1", "7")
	harness.ExpectPrinted(t, name, "Ann")
}

func TestORMExamplesRun(t *testing.T) {
	t.Parallel()
	fixture.ForSpreads(t, harness.Postgres, func(t *testing.T, s fixture.Spread) {
		fixture.LoadSpread(t, "orms/tables.sql", s.Member)
		dsn := "crm=" + s.Member("crm").URL + "; shop=" + s.Member("shop").URL
		var out strings.Builder
		harness.Check(t, examples.SQLX(dsn, &out))
		harness.Check(t, examples.Bun(t.Context(), dsn, &out))
		harness.Check(t, examples.GORM(dsn, &out))
		harness.ExpectPrinted(t, out.String(), "Ann 25.50\nBob 7.25\n"+"Ann 5.5\nAnn 20\n"+"Ann 20\nCy 12.5\n")
	})
}

// manualPages lists the README and every page under docs, by their paths from the project's root.
func manualPages(t *testing.T) []string {
	pages := []string{"README.md"}
	harness.Check(t, fs.WalkDir(os.DirFS(harness.ProjectRoot(t)), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages = append(pages, name)
		}
		return err
	}))
	return pages
}

// pagePath finds the one page that has a file name.
func pagePath(t *testing.T, name string) string {
	t.Helper()
	found := slices.DeleteFunc(manualPages(t), func(page string) bool { return path.Base(page) != name })
	if len(found) != 1 {
		t.Fatalf("want one page named %s, found %q", name, found)
	}
	return found[0]
}

func readPage(t *testing.T, name string) string {
	t.Helper()
	return readProjectFile(t, pagePath(t, name))
}
