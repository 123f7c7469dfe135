package main

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A CSV file has no types, and quotes do not keep a spreadsheet from guessing them. An apostrophe
// before the text does. Writing ="007" would need no visible mark, but that is itself a formula,
// which Excel limits in length and LibreOffice may be told not to run.

// byteOrderMark keeps Excel from reading UTF-8 in the machine's code page.
const byteOrderMark = "\ufeff"

// markedField is like spreadsheetField, and puts the byte order mark before the first field.
func (o *output) markedField(c cell) string {
	if o.marked {
		return spreadsheetField(c)
	}
	o.marked = true
	return byteOrderMark + spreadsheetField(c)
}

var (
	numeral = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// longInteger has more digits than a spreadsheet keeps, and is likely to be a key.
	longInteger = regexp.MustCompile(`^-?\d{16,}$`)
	dateOrTime  = regexp.MustCompile(`^\d[-+:. \dZ]*$`)
)

// spreadsheetField goes by the text as well as the kind, since -Infinity or a
// negative time would be a formula. Text is always quoted, for a spreadsheet that
// also splits at semicolons and tabs.
func spreadsheetField(c cell) string {
	switch {
	case c.kind == nullCell,
		c.kind == numberCell && numeral.MatchString(c.text) && !longInteger.MatchString(c.text),
		c.kind == timeCell && dateOrTime.MatchString(c.text),
		c.kind == literalCell && (c.text == "true" || c.text == "false"):
		return c.text
	// Text that starts with an apostrophe gets another, so that the mark can be taken off again.
	case startsFormula(c.text), looksLikeValue(c.text), strings.HasPrefix(c.text, "'"):
		return csvQuoted("'" + c.text)
	}
	return csvQuoted(c.text)
}

// invisible reports whether a spreadsheet may skip r at the start of a cell.
func invisible(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) }

// startsFormula reports whether a spreadsheet would take s for a formula. It includes the wide
// signs, which East Asian versions of Excel accept.
func startsFormula(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	shown, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(s, invisible))
	return first == '\t' || first == '\r' || strings.ContainsRune("=+-@＝＋－＠", shown)
}

// Spreadsheets read these words in the user's language.
var (
	truthWords = strings.Fields("true false wahr falsch vrai faux verdadero falso vero verdadeiro waar onwaar")
	// calendar has the names of months and days. Dates may shorten them, to three letters or more.
	calendar = strings.Fields(`january february march april may june july august september october november december
		monday tuesday wednesday thursday friday saturday sunday
		januar februar märz mrz mai juni juli oktober dezember januari februari maart mrt mei augustus
		janvier février mars avril juin juillet août septembre octobre novembre décembre
		enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
		gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
		janeiro fevereiro março maio junho julho setembro outubro novembro dezembro`)
	currencies = strings.Fields("usd eur gbp chf jpy cad aud kr zł kč r")
	// suffixes follow digits in numbers and times.
	suffixes = strings.Fields("e t z a p am pm de 年 月 日 時 分 秒 년 월 일")
	// errorValue matches an error value, such as #N/A or #DIV/0!.
	errorValue = regexp.MustCompile(`(?i)^#(N/A|[\pL/0]+[!?])$`)
)

// looksLikeValue reports whether a spreadsheet may turn s into a number, a date, a truth value or
// an error. A number or a date has digits, and only the words that those can have.
func looksLikeValue(s string) bool {
	s = strings.ToLower(strings.TrimFunc(s, invisible))
	digit := strings.IndexFunc(s, unicode.IsDigit)
	if slices.Contains(truthWords, s) || errorValue.MatchString(s) {
		return true
	}
	if digit < 0 {
		return false
	}
	return onlyValueWords(s[:digit], nil) && onlyValueWords(s[digit:], suffixes)
}

func onlyValueWords(s string, also []string) bool {
	for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return !unicode.IsLetter(r) }) {
		inDate := len(word) >= 3 && slices.ContainsFunc(calendar, func(name string) bool { return strings.HasPrefix(name, word) })
		if !inDate && !slices.Contains(currencies, word) && !slices.Contains(also, word) {
			return false
		}
	}
	return true
}
