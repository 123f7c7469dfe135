package outline

// IsDDL reports whether the statement creates, alters or drops an object, views included.
func (o *Outline) IsDDL() bool {
	return o.Kind == KindDDL || o.Kind == KindCreateView || o.Kind == KindDropView
}
