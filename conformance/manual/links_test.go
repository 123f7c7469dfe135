package manual

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

var (
	// localLink matches the target of a link that has no scheme such as https.
	localLink   = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
	// sourcePath matches a path from the project's root, written as code.
	sourcePath = regexp.MustCompile("`((?:cmd|conformance|docs|internal|scripts)/[\\w./-]+)`")
)

// link leads to a file, by its path from the project's root, and perhaps to a heading in it.
type link struct{ file, anchor string }

func linksOf(t *testing.T, page string) (links []link) {
	for _, m := range localLink.FindAllStringSubmatch(readProjectFile(t, page), -1) {
		links = append(links, link{file: path.Join(path.Dir(page), cmp.Or(m[1], path.Base(page))), anchor: m[2]})
	}
	return links
}

// anchorsOf returns the names by which links reach the headings of a page.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, m := range heading.FindAllStringSubmatch(readProjectFile(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(m[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func existsInProject(t *testing.T, name string) bool {
	_, err := os.Stat(filepath.Join(harness.ProjectRoot(t), name))
	return err == nil
}

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		for _, l := range linksOf(t, page) {
			switch {
			case !existsInProject(t, l.file):
				t.Errorf("%s links to %s, which does not exist", page, l.file)
			case l.anchor != "" && !slices.Contains(anchorsOf(t, l.file), l.anchor):
				t.Errorf("%s links to %s, which has no heading %s", page, l.file, l.anchor)
			}
		}
	}
}

func TestREADMELinksToEveryPage(t *testing.T) {
	t.Parallel()
	links := linksOf(t, "README.md")
	for _, page := range manualPages(t) {
		if page != "README.md" && !slices.Contains(links, link{file: page}) {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func TestPathsThatTheManualNamesExist(t *testing.T) {
	t.Parallel()
	for _, page := range manualPages(t) {
		for _, m := range sourcePath.FindAllStringSubmatch(readProjectFile(t, page), -1) {
			if !existsInProject(t, m[1]) {
				t.Errorf("%s names %s, which does not exist", page, m[1])
			}
		}
	}
}
