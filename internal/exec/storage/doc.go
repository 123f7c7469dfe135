// Package storage has helpers for loops that work directly on the slices in which a
// value.Vector stores its values. Sorting, hashing and summing share them.
package storage
