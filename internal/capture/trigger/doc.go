// Package trigger captures changes with triggers, which write them to a log table in the member. It
// has the part that all kinds of member share. Its sub-packages add one kind's SQL each: an
// Installer, polls and fences. Each embeds a Manager, which supplies the rest of capture.Capture.
//
// These terms recur, beside those of package capture:
//
//   - An image is a row as the log holds it.
//   - An entry is one row of the log: a tag, a letter for what happened, and its images.
//   - A tag names one table's set of triggers.
//   - The ledger is the tables of leases, marks and state beside the log. A mark records where the
//     log ended at some time.
//   - The identity is a random name that each new log gets.
//   - A step is work that runs under the member's capture lock, and is repeated if it meets the
//     application's locks.
//   - To sweep is to drop the triggers that no lease needs, and to prune is to delete old entries.
//     The watermark records how far the log has been pruned.
package trigger
