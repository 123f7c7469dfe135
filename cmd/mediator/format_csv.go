package main

import (
	"bufio"
	"fmt"
	"strings"
)

// csvPrinter prints a header, and a line for each row.
type csvPrinter struct {
	w     *bufio.Writer
	field func(cell) string
}

func (p *csvPrinter) begin(names []string) {
	header := make([]cell, len(names))
	for i, name := range names {
		header[i] = text(name)
	}
	_ = p.add(header) // The writer keeps its error, which end returns.
}

func (p *csvPrinter) add(row []cell) error {
	fields := make([]string, len(row))
	for i, c := range row {
		fields[i] = p.field(c)
	}
	_, err := p.w.WriteString(strings.Join(fields, ",") + "\n")
	return err
}

func (p *csvPrinter) end() error { return p.w.Flush() }

// exactField quotes an empty text to tell it from NULL, as encoding/csv cannot.
func exactField(c cell) string {
	if c.kind != nullCell && (c.text == "" || strings.ContainsAny(c.text, ",\"\r\n") || strings.TrimSpace(c.text) != c.text) {
		return csvQuoted(c.text)
	}
	return c.text
}

func csvQuoted(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }

// watchedField is like exactField, and warns at the first formula.
func (o *output) watchedField(c cell) string {
	if !o.warned && startsFormula(c.text) && !numeral.MatchString(c.text) {
		o.warned = true
		fmt.Fprintf(o.notes, "mediator: warning: a spreadsheet would take the text %.40q for a formula; --format spreadsheet keeps it text\n", c.text)
	}
	return exactField(c)
}
