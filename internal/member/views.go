package member

import (
	"context"
	"slices"

	"github.com/mediator/mediator/internal/schema"
)

// ViewLister is a Server that fails to describe a view that is broken.
type ViewLister interface {
	// Views lists the names of a schema's views.
	Views(ctx context.Context, q Querier, schema string) ([]string, error)
}

// IsView reports whether a name that could not be described is surely a view.
func (m *Member) IsView(ctx context.Context, q Querier, t schema.TableName) bool {
	d, ok := m.Server.(ViewLister)
	if !ok {
		return false
	}
	names, err := d.Views(ctx, q, t.Schema)
	return err == nil && slices.Contains(names, t.Name)
}
