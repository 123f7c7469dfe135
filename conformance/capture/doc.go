// Package capture tests how changes in members are captured: triggers, logs and leases,
// and their effect on backups and replicas. It also checks the stored formats against
// the files in testdata/formats.
package capture
