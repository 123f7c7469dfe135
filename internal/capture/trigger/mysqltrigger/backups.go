package mysqltrigger

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture/trigger"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/mysql"
)

// This file keeps a database fit to be dumped beside capture.

// longestImages is below the 24 MiB that mariadb-dump reads of one row by default.
// The images of an update are four times as long as the row.
const longestImages = 24_000_000

// imageLimit is the length beyond which triggers give images up, or 0 for none.
type imageLimit int

// limitImages returns a limit if the server could make longer images than its dumps read. The
// definition from which the tag is computed has no limit, so that earlier triggers stay in use.
func limitImages(ctx context.Context, q member.Querier, tag string, mariaDB bool) (imageLimit, error) {
	if tag == "" || !mariaDB {
		return 0, nil
	}
	rows, err := member.TextRows(ctx, q, fmt.Sprint("SELECT 1 FROM DUAL WHERE @@global.max_allowed_packet > ", longestImages))
	if len(rows) == 0 {
		return 0, err
	}
	return longestImages, err
}

// beyond returns a trigger's statement that runs giveUp for images over the limit.
func (l imageLimit) beyond(giveUp string) string {
	if l == 0 {
		return ""
	}
	return fmt.Sprintf("\n\tIF LENGTH(_mediator_images) > %d THEN %s; END IF;", l, giveUp)
}

// dumpsSQL finds a transaction like the one that a dump with --single-transaction keeps open. Such
// a dump locks no table until it comes to it.
const dumpsSQL = `SELECT 1 FROM information_schema.innodb_trx t JOIN information_schema.processlist p ON p.id = t.trx_mysql_thread_id
	WHERE p.db = DATABASE() AND p.id <> CONNECTION_ID() AND t.trx_isolation_level = 'REPEATABLE READ' AND t.trx_rows_modified = 0
		AND t.trx_rows_locked = 0 AND t.trx_autocommit_non_locking = 0 LIMIT 1`

// awaitNoDump fails if a dump may be under way. Without PROCESS it cannot tell.
func awaitNoDump(ctx context.Context, q member.Querier) error {
	// The server renews its list of transactions only after a pause.
	const looks, pause = 3, 150 * time.Millisecond
	for look := 1; ; look++ {
		rows, err := member.TextRows(ctx, q, dumpsSQL)
		switch {
		case mysql.HasNumber(err, mysql.ErrPrivilegeDenied, mysql.ErrTableDenied):
			return nil
		case len(rows) == 0:
			return err
		case look == looks:
			return trigger.ErrDumping
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// examineBackups returns notes with the flags for those dumps that cannot work beside triggers.
func (in *installer) examineBackups(ctx context.Context, q member.Querier, database string) ([]member.Finding, error) {
	objects, err := in.Objects(ctx, q)
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	flags := "--skip-triggers"
	for _, object := range slices.Sorted(slices.Values(objects)) {
		if object != "write" {
			flags += " --ignore-table=" + shellWord(database+"._mediator_"+object)
		}
	}
	findings := []member.Finding{{
		Text: "a whole dump restores with the default flags. A dump of some tables, of data alone or with --hex-blob, or one to be restored" +
			" without SUPER or where the triggers' account is missing, must leave capture out, and with it all other triggers: " + flags,
		Note: true,
	}}
	if slices.Contains(objects, "write") {
		findings = append(findings, member.Finding{
			Text: "a dump with --routines by another account that may execute _mediator_write needs SELECT on mysql.proc; without that, use --skip-routines",
			Note: true,
		})
	}
	return findings, nil
}

var plainWord = regexp.MustCompile(`^[\w.-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
