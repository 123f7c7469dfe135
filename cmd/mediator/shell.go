package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/peterh/liner"

	"github.com/mediator/mediator/internal/syntax/outline"
)

// shell reads statements from a terminal.
type shell struct {
	session   *session
	editor    *liner.State
	history   history
	completer completer
	// pending holds the lines of a statement that has no end yet.
	pending []string
	timing  bool
}

var errQuit = errors.New("quit")

func runShell(ctx context.Context, s *session) error {
	// An interrupt ends a statement, and not the shell.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	sh := &shell{session: s, editor: liner.NewLiner(), completer: completer{session: s}}
	defer sh.editor.Close()
	sh.editor.SetCtrlCAborts(true)
	sh.editor.SetMultiLineMode(true)
	sh.editor.SetTabCompletionStyle(liner.TabPrints)
	sh.editor.SetWordCompleter(func(line string, at int) (string, []string, string) {
		return sh.completer.complete(ctx, strings.Join(sh.pending, "\n"), line, at)
	})
	sh.history = openHistory(sh.editor)
	fmt.Fprintln(s.notes, `End a statement with ";". Tab completes names, \? lists the commands, and \q quits.`)
	for {
		line, err := sh.read(ctx)
		if err == nil {
			err = sh.handleLine(ctx, line)
		}
		switch {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, liner.ErrPromptAborted):
			sh.pending = nil
		case err != nil:
			fmt.Fprintln(s.notes, "ERROR:", message(err))
		}
	}
}

// read reads one line. It gives up when ctx ends, so that the shell exits and this process's
// triggers are removed.
func (sh *shell) read(ctx context.Context) (string, error) {
	prompt := "mediator> "
	if sh.session.inTransaction {
		prompt = "mediator*> "
	}
	if sh.pending != nil {
		prompt = strings.Repeat(" ", len(prompt)-3) + "-> "
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = sh.editor.Prompt(prompt)
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil || errors.Is(err, liner.ErrPromptAborted) {
			return line, err
		}
		fmt.Fprintln(sh.session.notes)
		if !errors.Is(err, io.EOF) {
			fmt.Fprintln(sh.session.notes, err)
		}
	case <-ctx.Done():
	}
	return "", errQuit
}

// handleLine runs a command at once, and statements once they are complete.
func (sh *shell) handleLine(ctx context.Context, line string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	// A command may come in the middle of a statement, but not of a string.
	_, _, unclosed := outline.Split(strings.Join(sh.pending, "\n"), sh.session.dialect)
	if trimmed := strings.TrimSpace(line); unclosed == nil && strings.HasPrefix(trimmed, `\`) || sh.pending == nil && isPlainCommand(trimmed) {
		sh.history.add([]string{trimmed})
		return sh.command(ctx, trimmed)
	}
	lines := append(sh.pending, line) //nolint:gocritic // pending is set anew below.
	parts, ended, err := outline.Split(strings.Join(lines, "\n"), sh.session.dialect)
	sh.pending = lines
	if !ended {
		return nil
	}
	sh.pending = nil
	sh.history.add(lines)
	if err != nil || len(parts) == 0 {
		return err
	}
	began := time.Now()
	err = sh.session.runScript(ctx, script{parts: parts})
	sh.completer.forget()
	if ctx.Err() != nil && err != nil {
		return errors.New("the statement was cancelled")
	}
	if sh.timing {
		fmt.Fprintln(sh.session.notes, "Time:", time.Since(began).Round(10*time.Microsecond))
	}
	return err
}
