// Package api tests the driver through database/sql: DSNs, arguments, results, errors,
// cancellation, pools, TLS, DDL and telemetry.
package api
