package schema

// Is reports whether other names the same table of a member.
func (n TableName) Is(other TableName) bool { return n.Schema == other.Schema && n.Name == other.Name }
