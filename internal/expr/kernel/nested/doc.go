// Package nested has the kernels of arrays, rows, ranges and network addresses.
//
// Such a value is held as PostgreSQL's text for it, and its type says how to read that:
// see value.Parts. No kernel here compares elements or fields. Package typing first turns
// them into order keys, by the same rules as single values, and the kernels compare those.
// Ranges and addresses are compared by keys too, which a join computes once for each row.
package nested

import "github.com/mediator/mediator/internal/expr/kernel"

// Functions holds the kernels by name.
var Functions = kernel.MergeTables(buildFunctions, inspectFunctions, rowFunctions, rangeFunctions, rangeKeyFunctions, networkFunctions)
