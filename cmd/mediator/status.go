package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/member"
)

// section is one table of the status.
type section struct {
	title string
	names []string
	rows  [][]cell
}

func (o *options) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the members and their logs, and the indexes and snapshots of the store",
		Args:  cobra.NoArgs,
		RunE: o.inspecting(func(cmd *cobra.Command, in *engine.Inspector, _ []string) error {
			members, errMembers := memberStatus(cmd.Context(), in)
			indexes, errIndexes := indexStatus(cmd.Context(), in)
			snapshots, errSnapshots := snapshotStatus(cmd.Context(), in)
			return errors.Join(o.printSections(cmd, members, indexes, snapshots), errMembers, errIndexes, errSnapshots)
		}),
	}
}

func (o *options) printSections(cmd *cobra.Command, sections ...section) (err error) {
	out := cmd.OutOrStdout()
	for i, s := range sections {
		p := o.printer(out)
		lead, jsonLead := "\n", ","
		if i == 0 {
			lead, jsonLead = "", "{"
		}
		switch o.format {
		case jsonFormat:
			fmt.Fprintf(out, "%s%q: ", jsonLead, s.title)
		case csvFormat, spreadsheetFormat:
			fmt.Fprint(out, lead)
		default:
			if len(s.rows) == 0 {
				fmt.Fprintf(out, "%s%s: none\n", lead, s.title)
				continue
			}
			p = newTable(out, "  ")
			fmt.Fprintf(out, "%s%s:\n", lead, s.title)
		}
		err = errors.Join(err, printAll(p, s.names, s.rows))
	}
	if o.format == jsonFormat {
		fmt.Fprintln(out, "}")
	}
	return err
}

func memberStatus(ctx context.Context, in *engine.Inspector) (section, error) {
	s := section{title: "members", names: []string{"member", "dialect", "state", "captured_tables", "leases", "log_rows"}}
	members, _ := in.Members()
	holdings, errs := askEach(ctx, members, func(ctx context.Context, m *member.Member) (capture.Holdings, error) {
		return in.Capture(m).Holdings(ctx)
	})
	for i, m := range members {
		h := holdings[i]
		row := []cell{text(m.Name), text(m.Syntax.String()), text("up"), number(h.Tables), number(h.Holders), number(h.LogRows)}
		if errs[i] != nil {
			clear(row[3:])
			if m.Unreachable(errs[i]) || errors.Is(errs[i], context.DeadlineExceeded) {
				row[2] = text("down")
			}
		}
		s.rows = append(s.rows, row)
	}
	return s, errors.Join(errs...)
}

func indexStatus(ctx context.Context, in *engine.Inspector) (section, error) {
	s := section{title: "indexes", names: []string{"index", "process", "state", "tuples", "bytes", "lag_ms", "error"}}
	processes, err := in.Indexes(ctx)
	for _, p := range processes {
		for _, ix := range p.Indexes {
			row := []cell{text(ix.Name), optional(p.Name), text(ix.State), number(ix.Tuples), number(ix.Bytes), number(ix.Lag.Milliseconds()), optional(ix.Error)}
			if ix.Lag == 0 {
				clear(row[3:6])
			}
			s.rows = append(s.rows, row)
		}
	}
	return s, err
}

func snapshotStatus(ctx context.Context, in *engine.Inspector) (section, error) {
	s := section{title: "snapshots", names: []string{"member", "snapshots", "newest_age_s", "newest_rows", "newest_bytes"}}
	list, err := in.Snapshots(ctx)
	for _, line := range byMember(list) {
		newest := line[len(line)-1]
		s.rows = append(s.rows, []cell{
			text(newest.Member), number(len(line)), number(int64(time.Since(newest.TakenAt).Seconds())), number(newest.Rows), number(newest.Bytes),
		})
	}
	return s, err
}
