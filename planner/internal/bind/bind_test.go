package bind_test

import (
	"testing"

	"github.com/mediator/mediator/planner/internal/treetest"
)

// TestTrees shows the trees that binding makes, with the rewrites that are part of it.
func TestTrees(t *testing.T) {
	treetest.Golden(t, "testdata/trees.txt", func(c treetest.Case) string { return treetest.Format(c.Tree) })
}
