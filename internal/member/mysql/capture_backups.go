package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
)

// This file keeps a database fit to be dumped beside capture.

// longestImages is below the 24 MiB that mariadb-dump reads of one row by default.
// The images of an update are four times as long as the row.
const longestImages = 24_000_000

// ifOversize is a trigger's statement that gives up images which would fail a dump.
// The text that the tag is drawn from lacks it, so that earlier triggers stay in use.
func ifOversize(tag, giveUp string) string {
	if tag == "" {
		return ""
	}
	return fmt.Sprintf("\n\tIF LENGTH(_mediator_images) > %d THEN %s; END IF;", longestImages, giveUp)
}

// examineBackups gives the flags for the dumps that cannot work beside triggers.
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
		Advice: true,
	}}
	if slices.Contains(objects, "write") {
		findings = append(findings, member.Finding{
			Text:   "a dump with --routines by another account that may execute _mediator_write needs SELECT on mysql.proc; without that, use --skip-routines",
			Advice: true,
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
