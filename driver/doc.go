// Package driver registers the database/sql driver "mediator", which joins across
// PostgreSQL, MySQL and SQLite databases in plain SQL. It runs in the application's
// process, and needs no server of its own.
//
//	import _ "github.com/mediator/mediator/driver"
//
//	db, err := sql.Open("mediator", "crm=postgres://app@db1/crm; sales=mysql://app@db2/sales")
//
// [NewConnector] takes the same settings as a [Config], and [ParseDSN] turns the text
// into one. [WithOptions] and [WithMember] steer a statement through its context, and
// [WithReport] tells what it did.
//
// SQLite databases and a store in a file also need a SQLite driver, such as
// modernc.org/sqlite, to be imported.
//
// # Terms
//
// A member is one of the databases behind the driver. It has a name, such as crm above,
// and statements call its tables crm.customers and so on.
//
// The dialect is the SQL that the application writes: PostgreSQL's, which is the default,
// or MySQL's. A statement passes through if all its tables are in one member of that
// dialect, which then runs it. Any other statement is planned: the driver asks each
// member for its rows, and computes the rest itself.
//
// The plan says where a query's rows come from. A live plan reads the members. A join
// index holds the keys of a join's rows in memory, and follows the members' changes
// through triggers. Its freshness is how old its answer may be. A snapshot is a copy of a
// member's tables, which answers even while the member is down.
//
// USING keys, such as plan and freshness, are options of one query. The store is the
// driver's own database, which keeps join indexes, views and snapshots between runs.
//
// The manual in the repository's docs folder has a tutorial and a full glossary.
package driver
