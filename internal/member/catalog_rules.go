package member

// ZeroDater is a Dialect whose server has zero dates.
type ZeroDater interface {
	// KeepZeroDates makes later descriptions read them as values, and not as NULL.
	KeepZeroDates()
}

// KeepZeroDates is for an application that speaks MySQL. It comes before any use of m.
func (m *Member) KeepZeroDates() {
	if d, ok := m.dialect.(ZeroDater); ok {
		d.KeepZeroDates()
	}
}

// NameFolder is a Dialect whose server may ignore the case of tables' names, even
// where they are quoted.
type NameFolder interface {
	// FoldsNames is known once tables have been listed.
	FoldsNames() bool
}

// FoldsNames reports whether m is known to ignore the case of tables' names.
func (m *Member) FoldsNames() bool {
	d, ok := m.dialect.(NameFolder)
	return ok && d.FoldsNames()
}
