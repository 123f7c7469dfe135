package config

import "time"

// Report is driver.Report, where its fields are described.
type Report struct {
	Plan      string
	Index     string
	Staleness time.Duration
	Fallback  string
	Scrubbed  int
	Cut       time.Time
	Snapshots []SnapshotUse
	Weak      bool
	Members   map[string]Traffic
	MayBeTorn bool
}

// Traffic is what one member was asked for and gave.
type Traffic struct {
	Statements int
	Rows       int
}

// SnapshotUse is one snapshot that answered a query.
type SnapshotUse struct {
	ID       int64
	Member   string
	TakenAt  time.Time
	Band     string
	Distance time.Duration
	Refresh  string
}
