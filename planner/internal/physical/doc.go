// Package physical turns a rewritten logical tree into a plan: the operators that run
// here, and the reads that feed them. It lets each member compute all that the member
// computes exactly, orders the joins, and estimates the cost. It also plans the reads
// that build a join index and keep it current.
//
// It walks the tree from the top with the set of columns needed, and returns a part
// for each node. These are its terms.
//
//   - A part is a node's result while it is being planned. It is a remote or a stream.
//   - A remote is a read of one member or snapshot that may still take over conditions,
//     joins, a grouping and a limit. This is called pushdown.
//   - To seal a part is to end pushdown. The read gets its slot, which is its place in
//     Plan.Reads, and the part becomes a stream.
//   - A stream is an operator, with the column that each of its positions holds.
//   - A residual is a condition that the member does not apply exactly, so it is
//     checked here.
//   - A bound read waits for join keys from other reads, and asks only for their rows.
//   - A guess is a plan that reads only the first rows of the table that the query
//     sorts by, and hopes that enough of them survive the joins.
//
// What a member can take over is decided in pushdown.go, what things cost in
// estimate.go and join_order.go, and what EXPLAIN calls them in labels.go.
package physical
