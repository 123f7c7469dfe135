package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
)

const clearLine = "\r\x1b[K"

// showProgress draws a bar for the builds and snapshots under way, until stop is
// called. It draws only on a terminal.
func (s *session) showProgress(ctx context.Context) (stop func()) {
	width := terminalWidth(s.notes)
	if width == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var drawing sync.WaitGroup
	drawing.Go(func() {
		drawn := false
		for ticks := time.Tick(100 * time.Millisecond); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticks:
				if line := s.progress(ctx); line != "" || drawn {
					fmt.Fprint(s.notes, clearLine, runewidth.Truncate(line, width-1, ""))
					drawn = line != ""
				}
			}
		}
		if drawn {
			fmt.Fprint(s.notes, clearLine)
		}
	})
	return func() {
		cancel()
		drawing.Wait()
	}
}

// progress describes the newest task, or is empty.
func (s *session) progress(ctx context.Context) (line string) {
	for _, task := range s.lookUp(ctx, "SELECT p.kind, p.name, p.rows, p.expected_rows FROM mediator.progress p") {
		var rows, expected int64
		_, _ = fmt.Sscan(task[2]+" "+task[3], &rows, &expected) // Both are integers.
		line = progressBar(task[0]+" "+printable(task[1]), rows, expected)
	}
	return line
}

// progressBar draws a bar that never gets full, since expected is an estimate.
func progressBar(label string, rows, expected int64) string {
	const cells = 30
	percent := min(99, 100*rows/max(1, expected))
	full := int(percent * cells / 100)
	return fmt.Sprintf("%s %s%s %2d%%  %s", label, strings.Repeat("█", full), strings.Repeat("░", cells-full), percent, counted(rows, "row"))
}
