package main

import (
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"
	"unicode/utf8"
)

// cell is a value as text, and how JSON and a table treat it.
type cell struct {
	text string
	kind cellKind
}

type cellKind uint8

const (
	nullCell cellKind = iota
	textCell
	numberCell
	// literalCell is already JSON: a boolean or a document.
	literalCell
	// timeCell is a date or a time, which only the spreadsheet format treats differently from text.
	timeCell
)

func text(s string) cell { return cell{s, textCell} }

func number[N int | int64](n N) cell { return cell{fmt.Sprint(n), numberCell} }

// optional returns a cell of text, or NULL if s is empty.
func optional(s string) cell {
	if s == "" {
		return cell{}
	}
	return text(s)
}

var (
	numberType = regexp.MustCompile(`^(UNSIGNED )?(\w*INT\d?|INTEGER|NUMERIC|DECIMAL|FLOAT\d?|DOUBLE|REAL)\b`)
	timeType   = regexp.MustCompile(`^(DATE|TIME|DATETIME|TIMESTAMP)$`)
	bytesType  = regexp.MustCompile(`BYTEA|BLOB|BINARY`)
)

// scanner makes cells of one column's values.
type scanner struct {
	typeName       string
	numbers, bytes bool
	into           *cell
}

// Scan implements sql.Scanner.
func (s scanner) Scan(src any) error {
	switch v := src.(type) {
	case nil:
		*s.into = cell{}
	case bool:
		*s.into = cell{strconv.FormatBool(v), literalCell}
	case time.Time:
		*s.into = cell{v.Format(timeLayout(s.typeName)), timeCell}
	case []byte:
		return s.Scan(string(v))
	case string:
		*s.into = text(v)
		switch {
		case s.bytes || !utf8.ValidString(v):
			s.into.text = `\x` + hex.EncodeToString([]byte(v))
		case s.numbers:
			s.into.kind = numberCell
		case s.typeName == "JSON" || s.typeName == "JSONB":
			s.into.kind = literalCell
		case timeType.MatchString(s.typeName):
			s.into.kind = timeCell
		}
	default:
		*s.into = cell{fmt.Sprint(v), numberCell}
	}
	return nil
}

func timeLayout(typeName string) string {
	const date, clock, zone = "2006-01-02", "15:04:05.999999", "Z07:00"
	switch typeName {
	case "DATE":
		return date
	case "TIME":
		return clock
	case "TIMETZ":
		return clock + zone
	case "TIMESTAMP", "DATETIME":
		return date + " " + clock
	}
	return date + " " + clock + zone
}

// printRows prints each result set that has columns, and closes rows.
func printRows(p printer, rows *sql.Rows) error {
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		if err := printSet(p, rows); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), rows.Close())
}

func printSet(p printer, rows *sql.Rows) error {
	columns, err := rows.ColumnTypes()
	if err != nil || len(columns) == 0 {
		for rows.Next() { // SQLite runs a statement only as its rows are asked for.
		}
		return errors.Join(err, rows.Err())
	}
	names, row, targets := make([]string, len(columns)), make([]cell, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		name := c.DatabaseTypeName()
		names[i] = c.Name()
		targets[i] = scanner{
			typeName: name,
			numbers:  numberType.MatchString(name) && name != "POINT",
			bytes:    bytesType.MatchString(name),
			into:     &row[i],
		}
	}
	p.begin(names)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := p.add(row); err != nil {
			return err
		}
	}
	// A result that failed is left unfinished, so that it cannot pass for a whole one.
	if err := rows.Err(); err != nil {
		return err
	}
	return p.end()
}
