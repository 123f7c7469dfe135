// Package orm runs applications written with GORM, Bun and sqlx on tables in two members.
package orm
