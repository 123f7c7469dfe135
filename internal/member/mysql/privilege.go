package mysql

import (
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// Advise implements member.Adviser. A *mysql.MySQLError keeps its type, so that type assertions
// work.
func (*dialect) Advise(err error) error {
	const grant = "using it needs at least GRANT SELECT on one of its tables"
	if ErrorNumber(err) != ErrDatabaseDenied {
		return err
	}
	if own, ok := err.(*mysql.MySQLError); ok { //nolint:errorlint // A wrapper's text is already made.
		advised := *own
		advised.Message += "; " + grant
		return &advised
	}
	return fmt.Errorf("%w; %s", err, grant)
}
