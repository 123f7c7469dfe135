// Package snapshot tests snapshots: taking and dropping them, choosing among them,
// refreshing them from history, and sharing them between processes.
package snapshot
