package outline

// Preparable reports whether a member can prepare the statement and do nothing
// else. SQLite's PRAGMA and lib/pq's COPY act on being prepared.
func (o *Outline) Preparable() bool {
	switch o.Kind {
	case KindQuery, KindWrite, KindDDL, KindOther, KindCreateView:
		c := o.head()
		return !o.script && !c.Sees("pragma") && !c.Sees("copy") && (!o.Session || o.Kind != KindOther)
	}
	return false
}
