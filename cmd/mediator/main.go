// Command mediator queries PostgreSQL, MySQL and SQLite databases as one, and looks after the join
// indexes, snapshots and change capture over them.
//
// Each such database is a member, and the DSN names them all. The store is the mediator's own
// database, which keeps indexes and snapshots between runs. Capture is the triggers and logs by
// which the mediator learns of a member's changes.
//
// Without a subcommand it runs SQL, from its arguments or in a shell. The subcommands status,
// doctor, capture and bubbles inspect the members and the store, and demo needs neither.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-sql-driver/mysql"
	"github.com/spf13/cobra"
	_ "modernc.org/sqlite"
)

func main() {
	// The driver would print each lost connection beside the error that reports it.
	_ = mysql.SetLogger(&mysql.NopLogger{})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "mediator:", message(err))
		os.Exit(1)
	}
}

func newCommand() *cobra.Command {
	o := &options{}
	var statements []string
	root := &cobra.Command{
		Use:   "mediator [FILE...]",
		Short: "Join across PostgreSQL, MySQL and SQLite databases",
		Long: "Join across PostgreSQL, MySQL and SQLite databases.\n\n" +
			"It runs the SQL of -c, of the files, or of its input. In a terminal, with none of those, it is a shell.",
		Example: `  export MEDIATOR_DSN='crm=postgres://app@db1/crm; sales=mysql://app@db2/sales'
  mediator
  mediator -c 'SELECT count(*) FROM crm.customers c JOIN sales.orders o ON o.customer_id = c.id'
  mediator --format csv report.sql`,
		Args:          cobra.ArbitraryArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, files []string) error { return o.runSQL(cmd, statements, files) },
	}
	root.CompletionOptions.DisableDefaultCmd = true
	root.Flags().StringArrayVarP(&statements, "command", "c", nil, "run this `SQL`; may be repeated")
	o.addFlags(root)
	root.AddCommand(o.statusCommand(), o.doctorCommand(), o.captureCommand(), o.bubblesCommand(), &cobra.Command{
		Use:   "demo",
		Short: "Index a join of three SQLite databases, and query it under a writer",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.readOnly {
				return errors.New("the demo writes to databases of its own, which mediator.readonly forbids: leave out --readonly")
			}
			return runDemo(cmd.Context(), cmd.OutOrStdout())
		},
	})
	return root
}
