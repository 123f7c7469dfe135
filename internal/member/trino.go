package member

import (
	"slices"

	"github.com/mediator/mediator/internal/schema"
)

// TrinoSource is a Server for which Trino has a connector.
type TrinoSource interface {
	// TrinoTypes names the types whose values that connector reads as we do.
	TrinoTypes() []string
}

// TrinoReads reports whether Trino would see a column as we do.
func (m *Member) TrinoReads(c schema.Column) bool {
	source, ok := m.Server.(TrinoSource)
	plain := !c.Hidden && !c.Type.OwnEquality && (c.Type.Padded || c.Type.Name != "bpchar")
	return ok && plain && slices.Contains(source.TrinoTypes(), c.Type.Name)
}
