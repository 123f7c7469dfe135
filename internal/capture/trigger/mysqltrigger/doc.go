// Package mysqltrigger is capture by triggers in MySQL and MariaDB.
//
// A poll seals the entries that have committed by giving them the next batch number, which is then
// a position. A fence or a poll doubts a watch if the server may have run DDL, and then checks its
// fingerprint. A replica is refused, since replicated writes fire no triggers.
//
// Foreign keys' cascades fire no trigger either. An ancestor is a table whose writes may cascade to
// a captured one. Triggers on each ancestor propose what a cascade is about to do, and then confirm
// it.
package mysqltrigger
