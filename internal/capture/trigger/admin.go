package trigger

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

// Holdings implements capture.Admin.
func (m *Manager) Holdings(ctx context.Context) (h capture.Holdings, err error) {
	defer func() { err = m.explain(err) }()
	q := m.Member.DB
	found, err := m.readInventory(ctx, q)
	if err != nil && !errors.Is(err, member.ErrReplica) {
		return h, err
	}
	triggers, err := m.Installer.Triggers(ctx, q)
	h.Triggers, h.Installed = len(triggers), len(triggers)+len(found.objects) > 0
	if err != nil || found.identity == "" {
		return h, err
	}
	// SQLite's log has a row without a tag, as its watermark.
	counts, err := m.Ledger.rows(ctx, q, `SELECT count(DISTINCT tag), count(DISTINCT holder), (SELECT count(*) FROM {log} WHERE length(tag) > 0)
		FROM {lease} WHERE expires >= {now}`)
	if err == nil {
		_, err = fmt.Sscan(strings.Join(counts[0], " "), &h.Tables, &h.Holders, &h.LogRows)
	}
	return h, err
}

// Examine implements capture.Admin.
func (m *Manager) Examine(ctx context.Context, tables []*schema.Table) ([]member.Finding, error) {
	departures, err := m.Member.AskSettings(ctx, m.Member.DB)
	if err != nil {
		return nil, err
	}
	if departures.Fatal() != nil {
		return departures.Findings(), nil
	}
	findings, err := m.Installer.Examine(ctx, m.Member.DB)
	if err != nil {
		return findings, m.Member.Wrap(err)
	}
	findings = append(findings, departures.Findings()...)
	for _, t := range tables {
		if err := m.Check(ctx, t); err != nil {
			text, grant, hasGrant := strings.Cut(errors.Unwrap(err).Error(), "; GRANT ")
			finding := member.Finding{Text: text}
			if hasGrant {
				finding.Mend = []string{"GRANT " + grant}
			}
			findings = append(findings, finding)
		}
	}
	orphans, err := m.orphans(ctx)
	if err != nil && !errors.Is(err, member.ErrReplica) {
		orphans = []member.Finding{{Text: "its capture cannot be examined: " + errors.Unwrap(m.explain(err)).Error(), ForCapture: true}}
	}
	return append(findings, orphans...), ctx.Err()
}

// orphans finds the triggers and the log that no live lease holds.
func (m *Manager) orphans(ctx context.Context) ([]member.Finding, error) {
	q := m.Member.DB
	found, err := m.readInventory(ctx, q)
	if err != nil {
		return nil, err
	}
	triggers, err := m.Installer.Triggers(ctx, q)
	if err != nil {
		return nil, err
	}
	var live [][]string
	if found.identity != "" {
		if live, err = m.Ledger.rows(ctx, q, "SELECT tag FROM {lease} WHERE expires >= {now}"); err != nil {
			return nil, err
		}
	}
	mend := &dryRun{Querier: q}
	var tables []string
	for _, t := range triggers {
		if !slices.Contains(slices.Concat(live...), t.Tag) {
			mend.statements, tables = append(mend.statements, t.Drop), append(tables, t.Table)
		}
	}
	if len(live) == 0 && len(found.objects) > 0 {
		if err := m.Installer.Remove(ctx, mend); err != nil {
			return nil, err
		}
	}
	if mend.statements == nil {
		return nil, nil
	}
	text := "no process holds its change log"
	slices.Sort(tables)
	if tables != nil {
		text = "no process holds the triggers on " + strings.Join(slices.Compact(tables), ", ")
	}
	return []member.Finding{{Text: "orphaned capture: " + text, Mend: mend.statements}}, nil
}

// Preview implements capture.Admin. The names that an installation draws at random are zeros.
func (m *Manager) Preview(ctx context.Context, tables []*schema.Table) (_ string, err error) {
	defer func() { err = m.explain(err) }()
	q := &dryRun{Querier: m.Member.DB}
	found, err := m.readInventory(ctx, q)
	if err == nil && found.identity == "" {
		err = m.Installer.Create(ctx, q, strings.Repeat("0", TagLength))
	}
	if err != nil {
		return "", err
	}
	if p, ok := m.Installer.(Preparer); ok {
		fitting, err := p.Prepare(ctx, q, slices.MaxFunc(tables, func(a, b *schema.Table) int { return len(a.Columns) - len(b.Columns) }))
		q.statements = append(q.statements, fitting...)
		if err != nil {
			return "", err
		}
	}
	for i, t := range tables {
		why, err := m.Installer.Refusal(ctx, q, t)
		// Whoever reads the preview may be about to grant what is missing.
		if err == nil && why != "" && !strings.Contains(why, "; GRANT ") {
			err = m.check(ctx, q, t)
		}
		if err != nil {
			return "", err
		}
		tag := fmt.Sprintf("%0*d", TagLength, i+1)
		definition, err := m.Installer.Definition(ctx, q, t, tag)
		if waker, ok := m.Installer.(Waker); ok && m.Member.Notify && err == nil {
			var waking []string
			waking, err = waker.Notifying(ctx, q, t, tag)
			definition = append(definition, waking...)
		}
		q.statements = append(q.statements, definition...)
		if err != nil {
			return "", err
		}
	}
	if s, ok := m.Installer.(Scripter); ok {
		return s.Script(q.statements), nil
	}
	return strings.Join(q.statements, ";\n\n") + ";\n", nil
}

// dryRun is a Querier that runs queries, but only records the statements that would change the
// member.
type dryRun struct {
	member.Querier
	statements []string
}

var placeholder = regexp.MustCompile(`\$\d|\?`)

// ExecContext records a statement with its arguments written in. Only Installer.Create passes any,
// and they are plain words, in order.
func (r *dryRun) ExecContext(_ context.Context, statement string, args ...any) (sql.Result, error) {
	for _, arg := range args {
		at := placeholder.FindStringIndex(statement)
		statement = fmt.Sprintf("%s'%v'%s", statement[:at[0]], arg, statement[at[1]:])
	}
	r.statements = append(r.statements, statement)
	return driver.ResultNoRows, nil
}

// Remove implements capture.Admin.
func (m *Manager) Remove(ctx context.Context, force bool) error {
	err := m.withLeases(ctx, installPatience, func(q member.Querier, _ inventory) error {
		left, err := m.Ledger.rows(ctx, q, "SELECT count(DISTINCT holder), max(expires) - {now} FROM {lease} WHERE expires >= {now}")
		if err != nil {
			return err
		}
		if micros, _ := strconv.ParseInt(left[0][1], 10, 64); !force && left[0][0] != "0" {
			return fmt.Errorf("%w: %s indexes or histories hold it for up to %s more", capture.ErrLeased, left[0][0], (time.Duration(micros) * time.Microsecond).Round(time.Second))
		}
		return m.Ledger.exec(ctx, q, "DELETE FROM {lease}")
	})
	if err == nil {
		err = m.sweep(ctx, installPatience)
	}
	if err == nil {
		err = m.runStep(ctx, installPatience, func(q member.Querier) error {
			if _, unused, err := m.unneeded(ctx, q); err != nil || !unused {
				return err
			}
			return m.Installer.Remove(ctx, q)
		})
	}
	return m.explain(err)
}
