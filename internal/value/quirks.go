package value

// Quirks are the ways in which a MySQL column differs from others of its Kind.
type Quirks uint16

// The quirks.
const (
	// NonNegative marks an Int that is UNSIGNED, so that arithmetic on it is unsigned too.
	// It also marks a DECIMAL UNSIGNED of MySQL 8.
	NonNegative Quirks = 1 << iota
	// OwnText marks a number whose text only its member knows, as under ZEROFILL.
	OwnText
	// OwnNumber marks a Text whose number only its member knows: a choice among enums, or a COMPRESSED column.
	OwnNumber
	// MariaDB marks a column of that server, where it matters: an enum, a set, a
	// YEAR, and one with OwnText or ZeroDates.
	MariaDB
	// FixedScale marks a Float that is shown and compared with Scale decimals.
	FixedScale
	// Document marks a Text that is MariaDB's JSON. While a statement of the postgres dialect
	// is planned, it also marks the JSON of MySQL 8 and SQLite.
	Document
	// MaybeDocument marks a Text that may be MariaDB's JSON, where the catalog does not
	// tell.
	MaybeDocument
	// ZeroDates marks a date or timestamp whose zero dates are values, and not NULL.
	ZeroDates
	// OwnOrder marks a UUID of MariaDB, which does not sort as its text does.
	OwnOrder
	// ZeroIsNull marks a DATE or DATETIME that is NOT NULL, and whose zero date the
	// condition IS NULL finds.
	ZeroIsNull
	// MySQL8 marks a column of MySQL 8, as opposed to MariaDB, for an application in the
	// mysql dialect.
	MySQL8
	// RejectsZeros marks a date of MySQL 8 whose sql_mode takes no literal with a zero part.
	RejectsZeros
)

// Has reports whether any of the quirks is set.
func (q Quirks) Has(quirks Quirks) bool { return q&quirks != 0 }
