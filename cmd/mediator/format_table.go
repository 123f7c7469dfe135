package main

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

const (
	// measuredRows is how many rows set the columns' widths. The rest stream.
	measuredRows = 1000
	longestRule  = 60
)

// tablePrinter aligns columns, with numbers to the right.
type tablePrinter struct {
	w      *bufio.Writer
	indent string
	// counts ends a table with its number of rows.
	counts bool

	names   []string
	waiting [][]cell
	widths  []int
	rows    int
}

func newTable(out io.Writer, indent string) *tablePrinter {
	return &tablePrinter{w: bufio.NewWriter(out), indent: indent}
}

func (p *tablePrinter) begin(names []string) {
	p.names, p.waiting, p.widths, p.rows = names, nil, nil, 0
}

func (p *tablePrinter) add(row []cell) error {
	row = slices.Clone(row)
	for i, c := range row {
		row[i].text = printable(c.text)
		if c.kind == nullCell {
			row[i].text = "NULL"
		}
	}
	p.rows++
	if p.widths != nil {
		return p.line(row)
	}
	p.waiting = append(p.waiting, row)
	if p.rows < measuredRows {
		return nil
	}
	return p.flushWaiting()
}

// flushWaiting sets the widths, and prints the head and the rows that have waited.
func (p *tablePrinter) flushWaiting() (err error) {
	p.widths = make([]int, len(p.names))
	head, rule := make([]cell, len(p.names)), make([]cell, len(p.names))
	for i, name := range p.names {
		head[i] = text(printable(name))
		p.widths[i] = runewidth.StringWidth(head[i].text)
		for _, row := range p.waiting {
			p.widths[i] = max(p.widths[i], runewidth.StringWidth(row[i].text))
			if row[i].kind == numberCell {
				head[i].kind = numberCell
			}
		}
		rule[i] = text(strings.Repeat("-", min(p.widths[i], longestRule)))
	}
	for _, row := range append([][]cell{head, rule}, p.waiting...) {
		err = p.line(row)
	}
	p.waiting = nil
	return err
}

func (p *tablePrinter) line(row []cell) error {
	fields := make([]string, len(row))
	for i, c := range row {
		fields[i] = c.text
		switch {
		case c.kind == numberCell:
			fields[i] = runewidth.FillLeft(c.text, p.widths[i])
		case i < len(row)-1:
			fields[i] = runewidth.FillRight(c.text, p.widths[i])
		}
	}
	_, err := fmt.Fprintln(p.w, p.indent+strings.Join(fields, "  "))
	return err
}

func (p *tablePrinter) end() error {
	if p.widths == nil {
		_ = p.flushWaiting() // The writer keeps its error, which Flush returns.
	}
	if p.counts {
		fmt.Fprintf(p.w, "(%s)\n\n", counted(p.rows, "row"))
	}
	return p.w.Flush()
}

// printable escapes the characters by which a value could control the terminal.
func printable(s string) string {
	steers := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	if !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
