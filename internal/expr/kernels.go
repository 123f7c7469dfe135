package expr

import (
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/documents"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/expr/kernel/numerals"
	"github.com/mediator/mediator/internal/expr/kernel/sets"
)

// Kernels holds the kernel of every OpFunc by its name. It is never changed.
var Kernels = kernel.MergeTables(
	kernel.Functions,
	nested.Functions,
	numerals.Functions,
	documents.Functions,
)

// SetKernels holds the kernel of every SetCall by its name. It is never changed.
var SetKernels = kernel.MergeTables(
	sets.Functions,
	documents.Sets,
)
