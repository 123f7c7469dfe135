// Package limits tests very large statements, values and results. Each must be
// answered within the memory allowed, or refused with the name of the limit.
package limits
