package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mediator/mediator/driver"
	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// session runs statements on one connection, and prints what they give.
type session struct {
	db      *sql.DB
	conn    *sql.Conn
	dialect syntax.Dialect
	output
	out           io.Writer
	inTransaction bool
}

// script is some statements, and where they come from.
type script struct {
	source string
	parts  []outline.Part
}

func (o *options) runSQL(cmd *cobra.Command, statements, files []string) (err error) {
	c, err := o.config(cmd)
	if err != nil {
		return err
	}
	connector, err := driver.NewConnector(c)
	if err != nil {
		return err
	}
	s := &session{db: sql.OpenDB(connector), output: o.output, out: cmd.OutOrStdout()}
	defer func() { err = errors.Join(err, s.db.Close()) }()
	s.dialect, _ = engine.ParseDialect(cmp.Or(c.Dialect, "postgres")) // The connector has checked it.
	interactive := len(statements)+len(files) == 0 && terminalWidth(cmd.InOrStdin()) > 0
	if len(statements)+len(files) == 0 && !interactive {
		files = []string{"-"}
	}
	scripts, err := readScripts(s.dialect, statements, files, cmd.InOrStdin())
	if err != nil {
		return err
	}
	if s.conn, err = s.db.Conn(cmd.Context()); err != nil {
		return err
	}
	defer s.conn.Close()
	if interactive {
		err = runShell(cmd.Context(), s)
	}
	for i := 0; i < len(scripts) && err == nil; i++ {
		err = s.runScript(cmd.Context(), scripts[i])
	}
	if s.inTransaction {
		err = errors.Join(err, errors.New("the open transaction is rolled back"))
	}
	return err
}

// terminalWidth returns a terminal's width, or 0 for a stream that is not a terminal.
func terminalWidth[S any](stream S) int {
	file, ok := any(stream).(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return cmp.Or(width, 80)
}

// readScripts reads every script before any runs, so that a mistake in one of them changes nothing.
func readScripts(d syntax.Dialect, statements, files []string, input io.Reader) (scripts []script, _ error) {
	add := func(source, text string) error {
		parts, _, err := outline.Split(text, d)
		scripts = append(scripts, script{source, parts})
		if err != nil && source != "" {
			return fmt.Errorf("%s: %w", source, err)
		}
		return err
	}
	for _, text := range statements {
		if err := add("", text); err != nil {
			return nil, err
		}
	}
	for _, name := range files {
		var data []byte
		var err error
		switch {
		case name == "-":
			name = "the input"
			data, err = io.ReadAll(input)
		case strings.Contains(name, "://"):
			err = errors.New("arguments are files of SQL; a DSN follows --dsn")
		default:
			if data, err = os.ReadFile(name); errors.Is(err, os.ErrNotExist) {
				err = fmt.Errorf("%q is neither a command nor a file; SQL follows -c, and --help lists the commands", name)
			}
		}
		if err == nil {
			data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		if err == nil {
			err = add(name, string(data))
		}
		if err != nil {
			return nil, err
		}
	}
	return scripts, nil
}

// runScript stops at the first failure.
func (s *session) runScript(ctx context.Context, sc script) error {
	for _, part := range sc.parts {
		if err := s.run(ctx, part.Text); err != nil && sc.source != "" {
			return fmt.Errorf("%s, in the statement from line %d: %w", sc.source, part.Line, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

var returning = regexp.MustCompile(`(?i)\breturning\b`)

func (s *session) run(ctx context.Context, statement string) error {
	o, err := outline.Scan(statement, s.dialect)
	if err != nil {
		return err
	}
	if o.Kind == outline.KindWrite && !o.Explain && !returning.MatchString(outline.Redacted(statement, s.dialect, len(statement))) {
		result, err := s.conn.ExecContext(ctx, statement)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); err == nil {
			fmt.Fprintln(s.notes, counted(n, "row"), "affected")
		}
		return nil
	}
	stop := s.showProgress(ctx)
	rows, err := s.conn.QueryContext(ctx, statement) //nolint:rowserrcheck // printRows checks it.
	stop()
	if o.Kind == outline.KindCommit || o.Kind == outline.KindRollback || o.Kind == outline.KindBegin && err == nil {
		s.inTransaction = o.Kind == outline.KindBegin
	}
	if err != nil {
		return err
	}
	return printRows(s.printer(s.out), rows)
}

func counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
