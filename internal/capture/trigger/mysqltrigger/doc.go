// Package mysqltrigger is capture by triggers in MySQL and MariaDB. A poll seals the
// entries that have committed by giving them the next number, which is then a position.
// Foreign keys' cascades fire no trigger there, so triggers on the parent tables log
// what a cascade is about to do.
package mysqltrigger
