package mysql

import (
	"context"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/zone"
)

const errUnknownZone = 1298

// preparer returns the function that pins the settings of a new connection, and gives it the zone.
func preparer(cfg *mysql.Config, z *zone.Zone) func(context.Context, member.DriverConn) error {
	chosen := chosenBy(cfg)
	return func(ctx context.Context, conn member.DriverConn) error {
		if err := sessionSettings.Pin(ctx, conn, chosen); err != nil || z == nil {
			return err
		}
		_, err := conn.ExecContext(ctx, SetZoneSQL(z.MySQL()), nil)
		if ErrorNumber(err) == errUnknownZone {
			// The server has no zone tables. Our reads and writes do not rest on its zone.
			return nil
		}
		return err
	}
}

var namesCharset = regexp.MustCompile(`[?&](charset|collation|collation_connection|character_set_(client|connection|results))=`)

// chosenBy returns a function that reports whether the DSN names a setting. The driver tells its
// character sets only in the DSN that it formats.
func chosenBy(cfg *mysql.Config) func(name string) bool {
	dsn := cfg.FormatDSN()
	parameters := strings.ToLower(dsn[strings.LastIndex(dsn, "/"):])
	return func(name string) bool {
		if strings.HasPrefix(name, "character_set_") || name == "collation_connection" {
			return namesCharset.MatchString(parameters)
		}
		return strings.Contains(parameters, name+"=")
	}
}
