package manual

import (
	"regexp"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// removeByHand follows the manual: a statement that has rows prints more statements.
func removeByHand(t *testing.T, m harness.Member) {
	_, section, _ := strings.Cut(readPage(t, "capture.md"), "## Removal by hand")
	script := regexp.MustCompile("(?s)```sql\n(.*?);\n```").FindAllStringSubmatch(section, -1)[map[*harness.Kind]int{harness.Postgres: 0, harness.MySQL: 1, harness.SQLite: 2}[m.Kind]][1]
	for statement := range strings.SplitSeq(script, ";\n") {
		m.Exec(t, m.Direct().Query(t, statement).Rows...)
	}
}

func TestRemovalByHandLeavesNothing(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "mediator.store="+t.TempDir()+"/store.db")
		f.Exec(t, fixture.FamilyIndex)
		harness.Check(t, f.DB.Close())
		removeByHand(t, f.Away)
		f.Away.Exec(t, "DELETE FROM child")
		harness.ExpectNothingInstalled(t, f.Away)
	})
}

func TestRemovalByHandTakesTheTriggersOfAncestors(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, harness.NewStore(t))
	f.Away.Exec(t, fixture.Sponsored...)
	f.Exec(t, fixture.FamilyIndex)
	harness.Check(t, f.DB.Close())
	removeByHand(t, f.Away)
	f.Away.Exec(t, "DELETE FROM sponsor")
	harness.ExpectNothingInstalled(t, f.Away)
}

func TestDroppedDefinerFailsWritesUntilCaptureIsRemoved(t *testing.T) {
	t.Parallel()
	const write = "DELETE FROM child"
	f := fixture.NewFamily(t, harness.MySQL, "")
	away, account := f.Away.AsInstaller(t)
	m := harness.Open(t, "mediator.store="+t.TempDir()+"/store.db", f.Home, away)
	m.Exec(t, fixture.FamilyIndex)
	harness.Check(t, m.DB.Close())
	f.Away.Exec(t, "DROP USER "+account)
	f.Away.Direct().Refuses(t, write, "1449")
	removeByHand(t, f.Away)
	f.Away.Exec(t, write)
}
