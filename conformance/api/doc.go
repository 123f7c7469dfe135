// Package api tests the driver through database/sql: DSNs, arguments, results, errors,
// cancellation, pools, TLS, DDL, limits and telemetry.
package api
