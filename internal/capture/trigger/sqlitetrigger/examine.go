package sqlitetrigger

import (
	"context"

	"github.com/mediator/mediator/internal/member"
)

func (in installer) Examine(ctx context.Context, q member.Querier) (findings []member.Finding, _ error) {
	mode, err := member.TextColumn(ctx, q, "PRAGMA journal_mode")
	if err != nil {
		return nil, err
	}
	if mode[0] != "wal" && mode[0] != "memory" {
		findings = append(findings, member.Finding{
			Text: "without a write-ahead log, its readers and writers wait for each other, and a writer with no busy timeout fails", Mend: []string{"PRAGMA journal_mode = WAL"}, Advice: true,
		})
	}
	// Only a write shows whether the file takes one. This one is rolled back.
	tx, err := in.db.BeginTx(ctx, nil)
	if err == nil {
		defer tx.Rollback()
		_, err = tx.ExecContext(ctx, "PRAGMA user_version = 0")
	}
	switch {
	case mentions(err, "readonly database"):
		return append(findings, member.Finding{Text: "the file or its folder cannot be written", ForCapture: true}), nil
	case in.Busy(err):
		return findings, nil
	}
	return findings, err
}
