package member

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

	"github.com/mediator/mediator/internal/schema"
)

// Upkeep is what operators ask of a member's capture. Only Remove changes anything.
type Upkeep interface {
	// Holdings describes what is installed.
	Holdings(ctx context.Context) (Holdings, error)
	// Examine looks for what keeps the member from being read, or its tables from
	// being captured, and for capture that nothing uses.
	Examine(ctx context.Context, tables []*schema.Table) ([]Finding, error)
	// Preview is a script of what capturing the tables would install.
	Preview(ctx context.Context, tables []*schema.Table) (string, error)
	// Remove takes out all of capture. Without force, a lease that has not run out stops it.
	Remove(ctx context.Context, force bool) error
}

// Holdings is what capture has in a member.
type Holdings struct {
	Installed bool
	// Tables and Holders count those of leases that have not run out.
	Tables, Holders, Triggers int
	LogRows                   int64
}

// Finding is something amiss.
type Finding struct {
	Text string
	// Mend holds statements that put it right.
	Mend []string
	// Advice marks one that stops nothing, and ForCapture one that stops only
	// join indexes and history.
	Advice, ForCapture bool
	// Note marks what is good to know, though nothing is amiss.
	Note bool
}

// Preparer is an Installer whose log must be fitted to a table.
type Preparer interface {
	// Prepare is the SQL for that, which suits any narrower table too.
	Prepare(ctx context.Context, q Querier, t *schema.Table) ([]string, error)
}

// Scripter is an Installer whose client needs more than semicolons between statements.
type Scripter interface {
	Script(statements []string) string
}

// Holdings implements Upkeep.
func (k *Keeper) Holdings(ctx context.Context) (h Holdings, err error) {
	defer func() { err = k.explain(err) }()
	q := k.Member.DB
	found, err := k.look(ctx, q)
	if err != nil && !errors.Is(err, ErrReplica) {
		return h, err
	}
	triggers, err := k.Installer.Triggers(ctx, q)
	if h.Triggers, h.Installed = len(triggers), len(triggers)+len(found.objects) > 0; err != nil || found.identity == "" {
		return h, err
	}
	// SQLite's log has a row without a tag, as its watermark.
	counts, err := k.Ledger.rows(ctx, q, `SELECT count(DISTINCT tag), count(DISTINCT holder), (SELECT count(*) FROM {log} WHERE length(tag) > 0)
		FROM {lease} WHERE expires >= {now}`)
	if err == nil {
		_, err = fmt.Sscan(strings.Join(counts[0], " "), &h.Tables, &h.Holders, &h.LogRows)
	}
	return h, err
}

// Examine implements Upkeep.
func (k *Keeper) Examine(ctx context.Context, tables []*schema.Table) ([]Finding, error) {
	departures, err := k.Member.AskSettings(ctx, k.Member.DB)
	if err != nil {
		return nil, err
	}
	if departures.Fatal() != nil {
		return departures.findings(), nil
	}
	findings, err := k.Installer.Examine(ctx, k.Member.DB)
	if err != nil {
		return findings, k.Member.Wrap(err)
	}
	findings = append(findings, departures.findings()...)
	for _, t := range tables {
		if err := k.Check(ctx, t); err != nil {
			text, grant, hasGrant := strings.Cut(errors.Unwrap(err).Error(), "; GRANT ")
			findings = append(findings, Finding{Text: text, Mend: map[bool][]string{true: {"GRANT " + grant}}[hasGrant]})
		}
	}
	orphans, err := k.orphans(ctx)
	if err != nil && !errors.Is(err, ErrReplica) {
		orphans = []Finding{{Text: "its capture cannot be examined: " + errors.Unwrap(k.explain(err)).Error(), ForCapture: true}}
	}
	return append(findings, orphans...), ctx.Err()
}

// orphans finds the capture that only leases which have run out hold, or none.
func (k *Keeper) orphans(ctx context.Context) ([]Finding, error) {
	q := k.Member.DB
	found, err := k.look(ctx, q)
	if err != nil {
		return nil, err
	}
	triggers, err := k.Installer.Triggers(ctx, q)
	if err != nil {
		return nil, err
	}
	var live [][]string
	if found.identity != "" {
		if live, err = k.Ledger.rows(ctx, q, "SELECT tag FROM {lease} WHERE expires >= {now}"); err != nil {
			return nil, err
		}
	}
	mend := &rehearsal{Querier: q}
	var tables []string
	for _, t := range triggers {
		if !slices.Contains(slices.Concat(live...), t.Tag) {
			mend.statements, tables = append(mend.statements, t.Drop), append(tables, t.Table)
		}
	}
	if len(live) == 0 && len(found.objects) > 0 {
		if err := k.Installer.Remove(ctx, mend); err != nil {
			return nil, err
		}
	}
	if mend.statements == nil {
		return nil, nil
	}
	text := "no process holds its change log"
	if slices.Sort(tables); tables != nil {
		text = "no process holds the triggers on " + strings.Join(slices.Compact(tables), ", ")
	}
	return []Finding{{Text: "orphaned capture: " + text, Mend: mend.statements}}, nil
}

// Preview implements Upkeep. The names that an installation draws at random are zeros.
func (k *Keeper) Preview(ctx context.Context, tables []*schema.Table) (_ string, err error) {
	defer func() { err = k.explain(err) }()
	q := &rehearsal{Querier: k.Member.DB}
	found, err := k.look(ctx, q)
	if err == nil && found.identity == "" {
		err = k.Installer.Create(ctx, q, strings.Repeat("0", TagLength))
	}
	if err != nil {
		return "", err
	}
	if p, ok := k.Installer.(Preparer); ok {
		fitting, err := p.Prepare(ctx, q, slices.MaxFunc(tables, func(a, b *schema.Table) int { return len(a.Columns) - len(b.Columns) }))
		if q.statements = append(q.statements, fitting...); err != nil {
			return "", err
		}
	}
	for i, t := range tables {
		why, err := k.Installer.Refusal(ctx, q, t)
		// The reviewer may be about to grant what is missing.
		if err == nil && why != "" && !strings.Contains(why, "; GRANT ") {
			err = k.check(ctx, q, t)
		}
		if err != nil {
			return "", err
		}
		tag := fmt.Sprintf("%0*d", TagLength, i+1)
		definition, err := k.Installer.Definition(ctx, q, t, tag)
		if waker, ok := k.Installer.(Waker); ok && k.Member.Notify && err == nil {
			var waking []string
			waking, err = waker.Notifying(ctx, q, t, tag)
			definition = append(definition, waking...)
		}
		if q.statements = append(q.statements, definition...); err != nil {
			return "", err
		}
	}
	if s, ok := k.Installer.(Scripter); ok {
		return s.Script(q.statements), nil
	}
	return strings.Join(q.statements, ";\n\n") + ";\n", nil
}

// rehearsal reads the member, and only notes what would change it.
type rehearsal struct {
	Querier
	statements []string
}

var placeholder = regexp.MustCompile(`\$\d|\?`)

// ExecContext takes the arguments of Installer.Create, which are plain words, in order.
func (r *rehearsal) ExecContext(_ context.Context, statement string, args ...any) (sql.Result, error) {
	for _, arg := range args {
		at := placeholder.FindStringIndex(statement)
		statement = fmt.Sprintf("%s'%v'%s", statement[:at[0]], arg, statement[at[1]:])
	}
	r.statements = append(r.statements, statement)
	return driver.ResultNoRows, nil
}

// Remove implements Upkeep.
func (k *Keeper) Remove(ctx context.Context, force bool) error {
	err := k.withLeases(ctx, installPatience, func(q Querier, _ surveyed) error {
		left, err := k.Ledger.rows(ctx, q, "SELECT count(DISTINCT holder), max(expires) - {now} FROM {lease} WHERE expires >= {now}")
		if err != nil {
			return err
		}
		if micros, _ := strconv.ParseInt(left[0][1], 10, 64); !force && left[0][0] != "0" {
			return fmt.Errorf("%w: %s indexes or histories hold it for up to %s more", ErrLeased, left[0][0], (time.Duration(micros) * time.Microsecond).Round(time.Second))
		}
		return k.Ledger.exec(ctx, q, "DELETE FROM {lease}")
	})
	if err == nil {
		err = k.sweep(ctx, installPatience)
	}
	if err == nil {
		err = k.persist(ctx, installPatience, func(q Querier) error {
			if _, unused, err := k.spare(ctx, q); err != nil || !unused {
				return err
			}
			return k.Installer.Remove(ctx, q)
		})
	}
	return k.explain(err)
}

// ErrLeased is wrapped by the refusal to remove capture that is in use.
var ErrLeased = errors.New("capture is leased")
