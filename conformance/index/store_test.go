package index

import (
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

func TestIndexesAndViewsComeBackFromTheStore(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		options := harness.StoreOption + t.TempDir() + "/store.db"
		f := fixture.NewFamily(t, k, options)
		f.Exec(t, fixture.FamilyIndex+" INCLUDE (c.name)")
		f.Exec(t, fixture.KinView)

		f = f.Restart(t, options, "INSERT INTO child VALUES (30, 1, 'ed')", "DELETE FROM child WHERE id = 10")
		f.Indexed().Within("1h").Expect(t, "SELECT * FROM kin", "ann|ed", "bob|di")
		f.Expect(t, harness.IndexNames, "family")
		f.Away.Exec(t, "INSERT INTO child VALUES (40, 2, 'flo')")
		f.ExpectChildren(t, "20", "30", "40")

		f.Exec(t, "DROP JOIN INDEX family")
		f.Exec(t, "DROP VIEW kin")
		harness.ExpectNothingInstalled(t, f.Home, f.Away)
		f = f.Restart(t, options)
		f.Expect(t, harness.IndexNames)
		f.Expect(t, harness.ViewNames)
	})
}

func TestWithoutAStoreDefinitionsEndWithTheDB(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.SQLite, "")
	f.Exec(t, fixture.FamilyIndex)
	f.Exec(t, fixture.KinView)
	f = f.Restart(t, "")
	f.Expect(t, harness.IndexNames)
	f.Refuses(t, "SELECT * FROM kin", "kin")
}

func TestViewIsCreatedAndDropped(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.MySQL, "")
	f.Exec(t, fixture.KinView)
	f.Expect(t, harness.ViewNames+" WHERE definition LIKE '%child%'", "kin")
	f.Expect(t, "SELECT * FROM kin", "ann|cy", "bob|di")
	f.Refuses(t, fixture.KinView, "kin", "exists")
	f.Exec(t, "DROP VIEW kin")
	f.Refuses(t, "SELECT * FROM kin", "kin")
	f.Exec(t, "CREATE VIEW kin AS "+fixture.ChildIDs)
	f.Expect(t, "SELECT * FROM kin", "10", "20")

	f.Refuses(t, "CREATE VIEW broken AS SELECT c.missing FROM "+fixture.FamilyJoin, "missing")
	f.Expect(t, harness.ViewNames, "kin")
}
