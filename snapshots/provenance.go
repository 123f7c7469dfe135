package snapshots

// provenance is what a manifest says of its snapshot's shortcomings. It is part
// of the store's format.
type provenance struct {
	// Replica is set if the snapshot is dated by what its member had replayed.
	Replica *replicaNote `json:"replica,omitempty"`
	// LeftOut lists the views that a snapshot of all tables lacks.
	LeftOut []leftOut `json:"left_out,omitempty"`
}

type replicaNote struct {
	CopiedAt int64 `json:"copied_at"`
	// Why explains the snapshot's age to a user.
	Why string `json:"why"`
}

type leftOut struct {
	tableName
	Why string `json:"why"`
}
