// Package datetext reads dates, times and intervals as people type them for PostgreSQL.
//
// It accepts only text that has one meaning under every DateStyle. What members send is
// read by package value, which is stricter.
package datetext

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var (
	// ErrOrder says that the text is a date whose meaning depends on DateStyle.
	ErrOrder = errors.New("the order of its day, month and year depends on DateStyle")
	// ErrZone says that the text has a word that may be a zone which we lack.
	ErrZone   = errors.New("write its zone as an offset, or as a name such as Europe/Paris")
	errSyntax = errors.New("invalid input syntax")
)

// Moment is a date, a time of day, or both.
type Moment struct {
	// Now is set for the word now, which says all.
	Now bool
	// Day is the date's midnight, in microseconds from 1970. If FromToday is set, it counts
	// from today's midnight.
	Day       int64
	FromToday bool
	// Clock is the microseconds from midnight.
	Clock int64
	// Zone is nil unless the text has a zone or an offset.
	Zone *zone.Zone
}

// ReadsClock reports whether m depends on when it is read.
func (m Moment) ReadsClock() bool { return m.Now || m.FromToday }

// longest bounds the text. The server has no room for much more.
const longest = 100

// ReadDate reads a date, which may have a time and a zone.
func ReadDate(text string) (Moment, error) {
	r, err := read(text)
	switch {
	case err != nil || r.Now:
		return r.Moment, err
	case r.FromToday && r.order == "" && !r.has[era]:
		return r.Moment, nil
	case r.FromToday || !slices.Contains([]string{"mdy", "dmy", "ymd"}, r.order):
		return Moment{}, r.whyNoDate()
	}
	return r.Moment, r.setDay()
}

// ReadTime reads a time of day.
func ReadTime(text string) (Moment, error) {
	r, err := read(text)
	if err != nil || r.Now {
		return r.Moment, err
	}
	// The server takes few kinds of date before a time.
	if !r.has[clock] || r.FromToday || r.has[weekday] || r.has[era] || r.has[region] || r.order != "" && !isoStart.MatchString(text) {
		return Moment{}, errSyntax
	}
	if r.order != "" {
		err = r.setDay()
	}
	return Moment{Clock: r.Clock}, err
}

// part is something that a text may have once.
type part int

const (
	clock part = iota
	meridiem
	weekday
	era
	anyZone
	region
	relativeDay
	parts
)

// reader collects the words of a text.
type reader struct {
	Moment
	// order has y, m and d as they came.
	order            string
	year, month, day int
	bc               bool
	has              [parts]bool
	// words counts those read so far.
	words int
}

func read(text string) (*reader, error) {
	r := new(reader)
	if len(text) > longest || strings.ContainsFunc(text, func(c rune) bool { return c > '~' }) {
		return r, errSyntax
	}
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(", \t\n\r\v\f", c) })
	if len(words) == 1 && strings.EqualFold(words[0], "now") {
		r.Now = true
		return r, nil
	}
	for _, word := range words {
		if err := r.word(word); err != nil {
			return r, err
		}
		r.words++
	}
	return r, nil
}

// note fails if the text has had p already.
func (r *reader) note(p part) error {
	if r.has[p] {
		return errSyntax
	}
	r.has[p] = true
	return nil
}

// whyNoDate tells a date with a short year from one that is merely incomplete.
func (r *reader) whyNoDate() error {
	if len(r.order) == 3 && strings.Count(r.order, "d") >= 2 {
		return ErrOrder
	}
	return errSyntax
}

func (r *reader) setDay() error {
	year := r.year
	if r.bc {
		year = 1 - year
	}
	if r.year == 0 || r.month < 1 || r.month > 12 || r.day < 1 || r.day > value.DaysIn(year, time.Month(r.month)) {
		return errSyntax
	}
	r.Day = time.Date(year, time.Month(r.month), r.day, 0, 0, 0, 0, time.UTC).UnixMicro()
	return nil
}

var (
	isoStart   = regexp.MustCompile(`^\s*\d{4}-\d\d?-\d\d?\s`)
	spacedSign = regexp.MustCompile(`(^|\s)([+-])\s+(\d)`)
)

// ReadInterval reads an interval that may have commas between its fields, and blanks after
// their signs.
func ReadInterval(text string) (value.Value, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "P") {
		return value.Parse(value.IntervalType, text)
	}
	text = strings.ReplaceAll(spacedSign.ReplaceAllString(text, "$1$2$3"), ",", " ")
	return value.Parse(value.IntervalType, strings.NewReplacer("\t", " ", "\n", " ", "\r", " ").Replace(text))
}

var (
	onlyNumber    = regexp.MustCompile(`^\s*[+-]?\d+(\.\d+)?\s*$`)
	daysAndNumber = regexp.MustCompile(`^\s*([+-]?\d+) +([+-]?\d+(?:\.\d+)?)\s*$`)
	endsInNumber  = regexp.MustCompile(`(^|[^\d:.-]|\s-)[\d.]+\s*(ago\s*)?$`)
	twoPartClock  = regexp.MustCompile(`(^|\s)([+-]?)(\d+:\d+(?:\.\d*)?)(\s|$)`)
)

// WithUnits spells out the text of a literal such as INTERVAL '1 2' DAY TO HOUR, whose
// fields say what its bare numbers mean. It reports false if it cannot.
func WithUnits(text string, fields []string) (string, bool) {
	switch last := fields[len(fields)-1]; {
	case onlyNumber.MatchString(text):
		return text + " " + last, true
	case last == "hour" && daysAndNumber.MatchString(text):
		return daysAndNumber.ReplaceAllString(text, "$1 day $2 hour"), true
	case fields[0] == "minute" && last == "second":
		return twoPartClock.ReplaceAllString(text, "${1}${2}0:${3}${4}"), true
	default:
		return text, last == "second" || !endsInNumber.MatchString(text)
	}
}
