package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// format is a way to print rows. It is a flag's value.
type format string

const (
	tableFormat       format = "table"
	csvFormat         format = "csv"
	jsonFormat        format = "json"
	spreadsheetFormat format = "spreadsheet"
)

func (f *format) String() string { return string(*f) }

func (*format) Type() string { return "FORMAT" }

func (f *format) Set(name string) error {
	chosen := format(strings.ToLower(name))
	if !slices.Contains([]format{tableFormat, csvFormat, spreadsheetFormat, jsonFormat}, chosen) {
		return errors.New("the formats are table, csv, spreadsheet and json")
	}
	*f = chosen
	return nil
}

// printer prints result sets. It keeps no row that it is given.
type printer interface {
	begin(names []string)
	add(row []cell) error
	end() error
}

func (f format) printer(out io.Writer) printer {
	switch w := bufio.NewWriter(out); f {
	case csvFormat:
		return &csvPrinter{w, exactField}
	case spreadsheetFormat:
		return &csvPrinter{w, spreadsheetField}
	case jsonFormat:
		return &jsonPrinter{w: w}
	default:
		return &tablePrinter{w: w, counts: true}
	}
}

// output is a format, with the state of what is done only once for all the results of a run.
type output struct {
	format format
	// notes takes all output that is not rows.
	notes io.Writer
	// marked is set once the byte order mark is written, and warned once csv has warned of a
	// formula.
	marked, warned bool
}

// printer returns a printer for the next result.
func (o *output) printer(out io.Writer) printer {
	switch o.format {
	case csvFormat:
		return &csvPrinter{bufio.NewWriter(out), o.watchedField}
	case spreadsheetFormat:
		return &csvPrinter{bufio.NewWriter(out), o.markedField}
	default:
		return o.format.printer(out)
	}
}

func printAll(p printer, names []string, rows [][]cell) error {
	p.begin(names)
	for _, row := range rows {
		if err := p.add(row); err != nil {
			return err
		}
	}
	return p.end()
}

// jsonPrinter prints an array with an object for each row, in the columns' order.
type jsonPrinter struct {
	w         *bufio.Writer
	names     []string
	separator string
}

func (p *jsonPrinter) begin(names []string) {
	p.names, p.separator = nil, ""
	for _, name := range names {
		// Of two equal keys, most readers would keep one.
		key := name
		for n := 2; slices.Contains(p.names, key) || key != name && slices.Contains(names, key); n++ {
			key = fmt.Sprint(name, "_", n)
		}
		p.names = append(p.names, key)
	}
	fmt.Fprint(p.w, "[")
}

func (p *jsonPrinter) add(row []cell) error {
	fields := make([]string, len(row))
	for i, c := range row {
		fields[i] = text(p.names[i]).json() + ": " + c.json()
	}
	_, err := fmt.Fprintf(p.w, "%s\n  {%s}", p.separator, strings.Join(fields, ", "))
	p.separator = ","
	return err
}

func (p *jsonPrinter) end() error {
	fmt.Fprint(p.w, "\n]\n")
	return p.w.Flush()
}

// json keeps all of a number's digits. NaN and the infinities become strings.
func (c cell) json() string {
	var b bytes.Buffer
	switch {
	case c.kind == nullCell:
		return "null"
	case (c.kind == numberCell || c.kind == literalCell) && json.Compact(&b, []byte(c.text)) == nil:
		return b.String()
	}
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(c.text) // A string always encodes.
	return strings.TrimSuffix(b.String(), "\n")
}
