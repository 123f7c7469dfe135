package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/capture"
	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/member"
)

const dsnVariable = "MEDIATOR_DSN"

// options are the flags of every subcommand.
type options struct {
	dsn, dsnFile string
	output
	verbose, readOnly bool
}

func (o *options) addFlags(root *cobra.Command) {
	o.format = tableFormat
	flags := root.PersistentFlags()
	flags.StringVar(&o.dsn, "dsn", "", "the `DSN`, in place of $"+dsnVariable+"; other users of this machine can see it")
	flags.StringVar(&o.dsnFile, "dsn-file", "", "read the DSN from this `FILE`")
	flags.Var(&o.format, "format", "print rows as table, csv, spreadsheet or json")
	flags.BoolVar(&o.readOnly, "readonly", false, "change nothing in the members or the store, as mediator.readonly=on")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "log builds, snapshots and failures")
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) { o.notes = cmd.ErrOrStderr() }
	root.MarkFlagsMutuallyExclusive("dsn", "dsn-file")
}

func (o *options) config(cmd *cobra.Command) (driver.Config, error) {
	dsn := o.dsn
	switch {
	case strings.Contains(o.dsnFile, "://"):
		return driver.Config{}, errors.New("--dsn-file takes a file's name, and --dsn a DSN")
	case o.dsnFile != "":
		data, err := os.ReadFile(o.dsnFile)
		if err != nil {
			return driver.Config{}, err
		}
		dsn = string(data)
	case dsn == "":
		if dsn = os.Getenv(dsnVariable); dsn == "" {
			return driver.Config{}, fmt.Errorf("there is no DSN: give --dsn or --dsn-file, or set %s; mediator demo needs none", dsnVariable)
		}
	}
	c, err := driver.ParseDSN(dsn)
	c.ReadOnly = c.ReadOnly || o.readOnly
	if o.verbose {
		c.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	return c, err
}

// inspecting makes a subcommand that starts no index and takes no snapshot.
func (o *options) inspecting(run func(*cobra.Command, *engine.Inspector, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := o.config(cmd)
		if err != nil {
			return err
		}
		connector, err := driver.NewConnector(c)
		if err != nil {
			return err
		}
		in, err := engine.Of(connector.Driver()).Inspect(cmd.Context())
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, in, args), in.Close())
	}
}

// askEach asks all members at once, so that one that has stalled hides no other.
func askEach[T any](ctx context.Context, members []*member.Member, ask func(context.Context, *member.Member) (T, error)) ([]T, []error) {
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers, errs := make([]T, len(members)), make([]error, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		asking.Go(func() {
			errs[i] = capture.CatchPanic(func() (err error) {
				answers[i], err = ask(ctx, m)
				return err
			})
		})
	}
	asking.Wait()
	return answers, errs
}

// message formats an error for a terminal, without repeating the program's name.
func message(err error) string {
	lines := strings.Split(strings.TrimPrefix(err.Error(), "mediator: "), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return strings.Join(lines, "\n")
}
