package member

// ZeroDateKeeper is a Dialect whose database has zero dates, such as 0000-00-00.
type ZeroDateKeeper interface {
	// KeepZeroDates makes later descriptions read them as values, and not as NULL.
	KeepZeroDates()
}

// KeepZeroDates makes m read zero dates as values, for an application that speaks MySQL. It must
// come before any other use of m.
func (m *Member) KeepZeroDates() {
	if d, ok := m.dialect.(ZeroDateKeeper); ok {
		d.KeepZeroDates()
	}
}

// NameFolder is a Dialect whose server may ignore the case of tables' names, even
// where they are quoted.
type NameFolder interface {
	// FoldsNames reports whether it does. The answer is false until tables have been listed.
	FoldsNames() bool
}

// FoldsNames reports whether m is known to ignore the case of tables' names.
func (m *Member) FoldsNames() bool {
	d, ok := m.dialect.(NameFolder)
	return ok && d.FoldsNames()
}
