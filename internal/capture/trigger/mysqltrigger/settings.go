package mysqltrigger

import (
	"context"
	"fmt"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
)

// This file keeps capture working under the server's guards and limits.

// unguarded starts a statement on the log that sql_safe_updates and max_join_size do not stop. It
// does so in each server's own way, and each skips the other's comment.
func unguarded(verb string) string {
	return "/*M! SET STATEMENT sql_safe_updates=0, sql_big_selects=1 FOR */ " + verb + " /*+ SET_VAR(sql_safe_updates=0) SET_VAR(sql_big_selects=1) */ "
}

// loggingRefusal refuses a binary log format that would accept the triggers, and then fail the
// first poll that has anything to seal.
func loggingRefusal(ctx context.Context, q member.Querier) (string, error) {
	rows, err := member.TextRows(ctx, q, "SELECT 1 FROM DUAL WHERE @@log_bin AND @@sql_log_bin AND @@binlog_format = 'STATEMENT'")
	if len(rows) == 0 {
		return "", err
	}
	return "its server has binlog_format = STATEMENT; set binlog_format = ROW or MIXED", nil
}

// examineZone reports a server that does not know the zone by its name.
func (in *installer) examineZone(ctx context.Context, q member.Querier) ([]member.Finding, error) {
	if in.zone == nil {
		return nil, nil
	}
	rows, err := member.TextRows(ctx, q, "SELECT 1 FROM DUAL WHERE CONVERT_TZ('2020-01-01', '+00:00', "+mysql.TextLiteral(in.zone.MySQL())+") IS NULL")
	if len(rows) == 0 {
		return nil, err
	}
	return []member.Finding{{
		Text: fmt.Sprintf("the server does not know the zone %s, so its sessions keep their own; load its zone tables, or give mediator.timezone as an offset", in.zone), Advice: true,
	}}, nil
}
