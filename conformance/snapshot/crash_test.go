//go:build unix

package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

const (
	crashRows = 16_000
	// headroom is far less than a copy of crashRows needs.
	headroom = 1 << 20
)

// crashSite is a store with whole snapshots, which no process has open.
type crashSite struct {
	fixture.Family
	proxy        *harness.Proxy
	folder, size string
	whole        []string
}

func newCrashSite(t *testing.T) crashSite {
	c := crashSite{folder: t.TempDir()}
	c.Family, c.proxy = fixture.NewProxiedFamily(t, harness.Postgres, c.store())
	c.whole = []string{c.TakeSnapshot(t, "home").String(), c.TakeSnapshot(t, "away").String()}
	harness.Check(t, c.DB.Close())
	c.size = fixture.AddBulk(t, c.Away, crashRows)
	c.Away.Exec(t, fixture.AddEd)
	return c
}

func (c crashSite) store() string { return harness.StoreOption + filepath.Join(c.folder, "store.db") }

func (c crashSite) bytesOnDisk(t *testing.T) (total int64) {
	files, err := os.ReadDir(c.folder)
	harness.Check(t, err)
	for _, file := range files {
		// A journal may be gone by now.
		if info, err := file.Info(); err == nil {
			total += info.Size()
		}
	}
	return total
}

// expectWhole checks that the store holds the given snapshots and takes more.
func (c crashSite) expectWhole(t *testing.T) {
	t.Helper()
	m := harness.Open(t, c.store(), c.Home, c.Away)
	m.Expect(t, harness.SnapshotIDs, c.whole...)
	m.FromSnapshots().Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
	m.FromSnapshots().Refuses(t, fixture.BulkSize, "bulk|CREATE SNAPSHOT")
	m.TakeSnapshot(t, "away")
	m.FromSnapshots().Expect(t, fixture.BulkSize, c.size)
}

func TestKilledProcessLeavesNoHalfSnapshot(t *testing.T) {
	t.Parallel()
	if m, isChild := harness.OpenAsChild(t); isChild {
		m.TakeSnapshot(t, "away")
		return
	}
	c := newCrashSite(t)
	before := c.bytesOnDisk(t)
	// The copy cannot finish, however late the signal comes.
	c.proxy.HoldAfter(crashRows * fixture.BulkWidth * 9 / 10)
	child := harness.ChildProcess(t, c.store(), c.Home, c.Away)
	harness.Check(t, child.Start())
	harness.Eventually(t, "the store grows", func() string {
		if grown := c.bytesOnDisk(t) - before; grown < headroom {
			return fmt.Sprint("by ", grown, " bytes")
		}
		return ""
	})
	harness.Check(t, child.Process.Kill())
	harness.ExpectError(t, "the child", child.Wait(), "killed")
	c.proxy.Resume()
	c.expectWhole(t)
}

func TestFullDiskLeavesNoHalfSnapshot(t *testing.T) {
	t.Parallel()
	if m, isChild := harness.OpenAsChild(t); isChild {
		whole := m.Query(t, harness.SnapshotIDs).Rows
		harness.Check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: headroom, Max: headroom}))
		m.Refuses(t, "CREATE SNAPSHOT OF away", "store", "disk|full")
		m.Expect(t, harness.SnapshotIDs, whole...)
		m.FromSnapshots().Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
		return
	}
	c := newCrashSite(t)
	harness.RunChild(t, harness.ChildProcess(t, c.store(), c.Home, c.Away))
	c.expectWhole(t)
}
