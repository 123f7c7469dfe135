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
