package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/indexdef"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/schema"
)

func (o *options) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [MEMBER...]",
		Short: "Check privileges, settings, capture and stalled indexes",
		Long: "Check each member's privileges, settings, trigger definers and orphaned capture.\n\n" +
			"It changes nothing. It prints the SQL that mends what it finds, for an administrator of that member to run.",
		RunE: o.inspecting(runDoctor),
	}
}

func runDoctor(cmd *cobra.Command, in *engine.Inspector, names []string) error {
	members, err := in.Members(names...)
	if err != nil {
		return err
	}
	captured, errCaptured := in.Captured(cmd.Context())
	findings, errs := askEach(cmd.Context(), members, func(ctx context.Context, m *member.Member) ([]member.Finding, error) {
		tables := tablesIn(m, captured)
		found, err := in.Capture(m).Examine(ctx, tables)
		if err == nil {
			found = append(found, m.ReviewPool(ctx)...)
		}
		if m.ReadOnly {
			found = slices.DeleteFunc(found, func(f member.Finding) bool { return f.ForCapture })
		}
		// What only capture needs is no problem where nothing is captured.
		h, _ := in.Capture(m).Holdings(ctx)
		for i := range found {
			if found[i].ForCapture && len(tables) == 0 && !h.Installed {
				found[i].Advice, found[i].Text = true, found[i].Text+"; only join indexes and history need that mended"
			}
		}
		return found, err
	})
	problems := 0
	for i, m := range members {
		if errs[i] != nil {
			findings[i] = append(findings[i], member.Finding{Text: errs[i].Error()})
		}
		problems += printFindings(cmd.OutOrStdout(), m, findings[i])
	}
	processes, errIndexes := in.Indexes(cmd.Context())
	problems += printTroubledIndexes(cmd.OutOrStdout(), processes)
	if problems > 0 {
		err = fmt.Errorf("found %s", counted(problems, "problem"))
	}
	return errors.Join(errCaptured, errIndexes, err)
}

// printTroubledIndexes prints the failures that the processes sharing the store have reported
// there.
func printTroubledIndexes(out io.Writer, processes []engine.Process) (problems int) {
	for _, p := range processes {
		for _, ix := range p.Indexes {
			if ix.Error != "" && ix.State != indexdef.Building {
				problems++
				fmt.Fprintf(out, "-- PROBLEM: %s\n", printable(fmt.Sprintf("join index %s is %s in process %s: %s", ix.Name, ix.State, p.Name, ix.Error)))
			}
		}
	}
	return problems
}

func tablesIn(m *member.Member, tables []*schema.Table) []*schema.Table {
	return slices.DeleteFunc(slices.Clone(tables), func(t *schema.Table) bool { return t.Member != m.Name })
}

// printFindings writes the findings as a SQL script, in which everything but the mending statements
// is a comment.
func printFindings(out io.Writer, m *member.Member, findings []member.Finding) (problems int) {
	verdict := ": all is well"
	if slices.ContainsFunc(findings, func(f member.Finding) bool { return !f.Note }) {
		verdict = ""
	}
	fmt.Fprintf(out, "-- %s (%s)%s\n", m.Name, m.Syntax, verdict)
	for _, f := range findings {
		severity := "advice"
		if f.Note {
			severity = "note"
		} else if !f.Advice {
			severity, problems = "PROBLEM", problems+1
		}
		fmt.Fprintf(out, "-- %s: %s\n", severity, printable(f.Text))
		for _, statement := range f.Mend {
			fmt.Fprintf(out, "%s;\n", statement)
		}
	}
	fmt.Fprintln(out)
	return problems
}
