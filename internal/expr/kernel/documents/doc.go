// Package documents has the kernels that edit and query JSON, and those that turn it into rows.
package documents

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/jsondoc"
)

// Functions holds the kernels of single values by name.
var Functions = kernel.MergeTables(editFunctions, recordFunctions, pathFunctions, mysqlFunctions)

// Sets holds the kernels that return rows by name.
var Sets = kernel.MergeTables(partSets, recordSets, pathSets, tableSets)

// document reads argument i, which is json or jsonb.
func document(c *kernel.Call, i int) (jsondoc.Doc, error) {
	if c.Site.ArgType(i).IsJSONB() {
		return jsondoc.ParseNormal(c.Str(i))
	}
	return jsondoc.Parse(c.Str(i))
}
