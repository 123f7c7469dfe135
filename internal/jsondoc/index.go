package jsondoc

// Indexed is a Doc whose own fields and items are found without a scan. If only Doc is
// set, it is scanned like any other.
type Indexed struct {
	Doc
	fields map[string]Doc
	items  []Doc
}

// ParseIndexed is Parse for a document that will be asked for many parts.
func ParseIndexed(text string) (Indexed, error) {
	d, err := Parse(text)
	x := Indexed{Doc: d, fields: map[string]Doc{}, items: d.Items()}
	for key, value := range d.Fields() {
		// No name matches a key that cannot be text.
		if name, err := key.Text(); err == nil {
			x.fields[name] = value
		}
	}
	return x, err
}

// Field is Doc.Field.
func (x Indexed) Field(name string) Doc {
	if x.fields == nil {
		return x.Doc.Field(name)
	}
	return x.fields[name]
}

// Item is Doc.Item.
func (x Indexed) Item(i int64) Doc {
	if x.items == nil {
		return x.Doc.Item(i)
	}
	return itemAt(x.items, i)
}

// Has is Doc.Has.
func (x Indexed) Has(name string) bool {
	if x.Kind() == Object {
		return x.Field(name) != ""
	}
	return x.Doc.Has(name)
}
