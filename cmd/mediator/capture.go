package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/engine"
)

func (o *options) captureCommand() *cobra.Command {
	parent := &cobra.Command{
		Use: "capture", Short: "Review or remove the triggers and logs in members", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var force bool
	remove := &cobra.Command{
		Use:   "remove [MEMBER...]",
		Short: "Remove all triggers and logs from members",
		RunE: o.inspecting(func(cmd *cobra.Command, in *engine.Inspector, names []string) error {
			return removeCapture(cmd, in, names, force)
		}),
	}
	remove.Flags().BoolVar(&force, "force", false, "also where a lease has not run out; a process that still runs installs it again")
	parent.AddCommand(remove, &cobra.Command{
		Use:   "sql [TABLE | 'CREATE JOIN INDEX ...']...",
		Short: "Print what would be installed: for these tables or indexes, or for those of the store",
		RunE:  o.inspecting(previewCapture),
	})
	return parent
}

func previewCapture(cmd *cobra.Command, in *engine.Inspector, texts []string) error {
	tables, err := in.Tables(cmd.Context(), texts)
	if len(texts) == 0 {
		if tables, err = in.Captured(cmd.Context()); err == nil && len(tables) == 0 {
			err = errors.New("name some tables, or give a CREATE JOIN INDEX: there is no stored index or history")
		}
	}
	if err != nil {
		return err
	}
	members, _ := in.Members()
	for _, m := range members {
		own := tablesIn(m, tables)
		if len(own) == 0 {
			continue
		}
		script, err := in.Capture(m).Preview(cmd.Context(), own)
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "-- %s (%s), for review. The mediator installs this itself, with random names for the runs of zeros.\n\n%s\n", m.Name, m.Syntax, script)
	}
	return nil
}

func removeCapture(cmd *cobra.Command, in *engine.Inspector, names []string, force bool) error {
	members, err := in.Members(names...)
	errs := []error{err}
	for _, m := range members {
		if m.ReadOnly {
			return errors.New("mediator.readonly is on, and capture remove would change the members")
		}
		h, err := in.Capture(m).Holdings(cmd.Context())
		if err == nil && h.Installed {
			err = in.Capture(m).Remove(cmd.Context(), force)
		}
		switch {
		case errors.Is(err, capture.ErrLeased):
			err = fmt.Errorf("%w; drop them, or give --force", err)
		case err == nil && h.Installed:
			fmt.Fprintf(cmd.OutOrStdout(), "%s: removed %s and the log\n", m.Name, counted(h.Triggers, "trigger"))
		case err == nil:
			fmt.Fprintf(cmd.OutOrStdout(), "%s: nothing is installed\n", m.Name)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}
