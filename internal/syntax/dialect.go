package syntax

// Dialect is a flavour of SQL. Applications write Postgres or MySQL; SQLite is
// only spoken by members.
type Dialect uint8

// The dialects.
const (
	Postgres Dialect = iota
	MySQL
	SQLite
)

func (d Dialect) String() string {
	return [...]string{"postgres", "mysql", "sqlite"}[d]
}

// CallsBare reports whether a function is called without parentheses, as current_date is.
func (d Dialect) CallsBare(name string) bool {
	switch name {
	case "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp", "current_user":
		return true
	case "current_role", "session_user", "user", "current_catalog", "current_schema":
		return d == Postgres
	case "utc_date", "utc_time", "utc_timestamp":
		return d == MySQL
	}
	return false
}

// LexerDialect returns the dialect whose lexer reads text that is written for a member of dialect
// d.
func (d Dialect) LexerDialect() Dialect {
	if d == SQLite {
		return Postgres
	}
	return d
}
