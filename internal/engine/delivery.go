package engine

import (
	"github.com/mediator/mediator/internal/exec"
	"github.com/mediator/mediator/internal/plan"
)

// deliver makes a plan's batches the rows that the application's driver would give.
func (q *query) deliver(columns []plan.Column, it exec.Iterator) (Rows, error) {
	return firstBatch(columns, it)
}
