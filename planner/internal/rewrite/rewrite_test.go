package rewrite

import (
	"os"
	"slices"
	"testing"

	"github.com/mediator/mediator/planner/internal/logical"
	"github.com/mediator/mediator/planner/internal/treetest"
)

// TestPasses runs each pass on the queries in its golden file. Both trees have been
// through the earlier sweeps and the other passes of the same sweep, since a pass may
// act only on what those hand down. So the trees differ by that one pass alone.
func TestPasses(t *testing.T) {
	for at, s := range sweeps {
		for i, p := range s.passes {
			t.Run(p.name, func(t *testing.T) {
				if _, err := os.Stat(p.name + ".go"); err != nil {
					t.Errorf("a pass needs a source file of its name: %v", err)
				}
				with := sweeps[:at+1]
				without := slices.Clone(with)
				without[at].passes = slices.Delete(slices.Clone(s.passes), i, i+1)
				checkPass(t, "testdata/"+p.name+".txt", without, with)
			})
		}
	}
}

func checkPass(t *testing.T, file string, without, with []sweep) {
	changed, unchanged := 0, 0
	treetest.Golden(t, file, func(c treetest.Case) string {
		bound := treetest.Format(c.Tree)
		before := treetest.Format(run(without, c.Tree, c.Indexes).Query)
		result := run(with, c.Tree, c.Indexes)
		after := treetest.Format(result.Query)
		if got := treetest.Format(c.Tree); got != bound {
			t.Errorf("a pass changed the tree that it was given from\n%s\nto\n%s", bound, got)
		}
		if missing := logical.FreeColumns(result.Query.Root, result.Query.Outputs...); len(missing) > 0 {
			t.Errorf("nothing makes the columns %v, which are read in\n%s", missing.Sorted(), after)
		}
		if before == after {
			unchanged++
			return "unchanged:\n" + after + result.Unindexed
		}
		changed++
		return "before:\n" + before + "after:\n" + after + result.Unindexed
	})
	if changed == 0 || unchanged == 0 {
		t.Errorf("%s has %d queries that the pass changes and %d that it leaves alone, and needs some of each", file, changed, unchanged)
	}
}

func TestEveryGoldenFileHasAPass(t *testing.T) {
	listed := map[string]bool{}
	for _, s := range sweeps {
		for _, p := range s.passes {
			listed[p.name+".txt"] = true
		}
	}
	files, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if !listed[file.Name()] {
			t.Errorf("testdata/%s is the file of no pass in passes.go", file.Name())
		}
	}
}
