package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/peterh/liner"
)

// history keeps what was typed in a private file. If that file cannot be used, the history ends
// with the shell.
type history struct {
	editor *liner.State
	path   string
}

func openHistory(editor *liner.State) history {
	home, _ := os.UserHomeDir()
	h := history{editor, cmp.Or(os.Getenv("MEDIATOR_HISTORY"), filepath.Join(home, ".mediator_history"))}
	if file, err := os.Open(h.path); err == nil {
		defer file.Close()
		_, _ = editor.ReadHistory(file) // What it has read so far stays.
	}
	return h
}

var secret = regexp.MustCompile(`(?i)password|identified|://\S*@`)

// add records a statement as one entry, unless joining its lines would change what it means.
func (h history) add(lines []string) {
	whole := strings.Join(lines, " ")
	if strings.TrimSpace(whole) == "" {
		return
	}
	if !slices.ContainsFunc(lines, func(line string) bool {
		return strings.Count(line, "'")%2 == 1 || strings.Contains(line, "--") || strings.Contains(line, "#")
	}) {
		lines = []string{whole}
	}
	for _, line := range lines {
		h.editor.AppendHistory(line)
	}
	if secret.MatchString(whole) {
		return
	}
	if file, err := os.OpenFile(h.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		defer file.Close()
		fmt.Fprintln(file, strings.Join(lines, "\n"))
	}
}
