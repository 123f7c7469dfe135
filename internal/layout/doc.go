// Package layout has only tests. They hold the source to the table of packages in
// docs/architecture.md, so that the table stays true.
package layout
