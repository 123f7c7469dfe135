// Package rewrite turns a logical tree into one that gives the same rows and is
// cheaper to run. Estimates of cost, and what a member can compute, are left to package
// physical.
//
// A pass is a function that looks at one node, and returns either that node or a
// replacement. A sweep walks the whole tree and applies its passes, in order, to each
// node. The list in passes.go names every sweep and pass, in the order that they run.
//
// # Adding a rewrite
//
//  1. Write the pass in a file of its name, as merge_filters.go is. It must not
//     change the node that it is given, since several plans are made from one tree.
//     It numbers any new column with r.columns.New.
//  2. Add it to the list in passes.go.
//  3. Put queries into the file of that name in testdata, with a blank line between them.
//     Include some that the pass must leave alone. Their tables are at the top of
//     treetest/treetest.go.
//  4. Run go test ./planner ./planner/internal/rewrite -update, and review the diff.
//     Your file shows each query's tree before and after the pass. The files in
//     planner/testdata show whole plans.
//  5. Run make differential QUERIES=2000, which checks the answers.
//
// # What is rewritten elsewhere
//
// Package bind reshapes the tree in a few places, because the rest of binding depends
// on the outcome. Its comment lists them. Package physical leaves out the columns
// that a member need not send, since that depends on which conditions the member
// takes over.
package rewrite
