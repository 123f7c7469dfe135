// Package documents has the kernels that edit and query JSON, and those that turn it into rows.
package documents

import "github.com/mediator/mediator/internal/expr/kernel"

// Functions holds the kernels of single values by name.
var Functions = map[string]kernel.Function{}

// Sets holds the kernels that return rows by name.
var Sets = map[string]kernel.SetFunction{}
