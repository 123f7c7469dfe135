package member

import (
	"slices"

	"github.com/mediator/mediator/internal/schema"
)

// TrinoSource is a Dialect for which Trino has a connector.
type TrinoSource interface {
	// TrinoTypes names the types whose values that connector reads as we do.
	TrinoTypes() []string
}

// TrinoReads reports whether Trino would see a column as we do.
func (m *Member) TrinoReads(c schema.Column) bool {
	source, ok := m.dialect.(TrinoSource)
	plain := !c.Hidden && !c.Type.Loose && (c.Type.Padded || c.Type.Name != "bpchar")
	return ok && !m.Mock && plain && slices.Contains(source.TrinoTypes(), c.Type.Name)
}
