// Package regex runs the regular expressions of PostgreSQL and of MariaDB on
// Go's engine, and refuses those for which that would give another answer.
//
// A pattern is first translated into Go's syntax. A set in it matches one character out
// of some spans of them. The extent of a match is where it starts and ends. MariaDB's
// engine is PCRE, whose rules are called Perl's here.
package regex

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Options say how to read a pattern.
type Options struct {
	// Perl picks MariaDB's PCRE, where the first match wins. In PostgreSQL the longest does.
	Perl bool
	// Fold ignores case.
	Fold bool
	// ASCII gives a case and a class only to the characters of ASCII.
	ASCII bool
	// StopAtNewline keeps . from matching a newline, and in PostgreSQL [^x] too.
	StopAtNewline bool
	// Multiline lets ^ and $ match at every line.
	Multiline bool
	// Literal takes the pattern for plain text.
	Literal bool
}

// Regexp is a compiled pattern. Goroutines may share it.
type Regexp struct {
	translation
	// extentErr and groupsErr say why the place of a match, or of its groups, might differ
	// from the server's. Whether a text matches at all never differs.
	extentErr, groupsErr error
	// engines are indexed by the two flags below.
	engines [4]func() (*regexp.Regexp, error)
}

const (
	// afterContext skips one character, so that ^ and \b see what precedes a search.
	afterContext = 1 << iota
	// beforeNewline lets $ match before the newline that ends a text, as PCRE does.
	beforeNewline
)

// Compile fails for a pattern that is malformed, or beyond Go's engine.
func Compile(pattern string, o Options) (*Regexp, error) {
	t, err := translate(pattern, o)
	if err != nil {
		return nil, err
	}
	r := &Regexp{translation: t}
	if r.extentErr, r.groupsErr = t.doubts(); r.extentErr != nil {
		r.groupsErr = r.extentErr
	}
	for variant := range r.engines {
		r.engines[variant] = sync.OnceValues(func() (*regexp.Regexp, error) { return r.compile(variant) })
	}
	_, err = r.engines[0]()
	return r, err
}

func (r *Regexp) compile(variant int) (*regexp.Regexp, error) {
	source := "(" + r.source + ")"
	if variant&beforeNewline != 0 {
		source = strings.ReplaceAll(source, "$", "(?m:$)")
	}
	if variant&afterContext != 0 {
		source = "(?s:.)" + source
	}
	engine, err := regexp.Compile(source)
	if err != nil {
		return nil, errTooComplex
	}
	if !r.Perl && !r.lazy {
		engine.Longest()
	}
	return engine, nil
}

// Groups counts the capturing groups.
func (r *Regexp) Groups() int { return r.groups }

func (r *Regexp) engine(s string, variant int) (*regexp.Regexp, error) {
	if r.perlEnd && strings.HasSuffix(s, "\n") {
		variant |= beforeNewline
		if strings.Count(s, "\n") > 1 {
			return nil, errors.New(`$ on a text of several lines that ends in a newline; use \z`)
		}
	}
	return r.engines[variant]()
}

// Matches reports whether any part of s matches.
func (r *Regexp) Matches(s string) (bool, error) {
	engine, err := r.engine(s, 0)
	switch {
	case err != nil:
		return false, err
	case !r.boundaries:
		return engine.MatchString(s), nil
	}
	text := &asciiStandIns{translation: &r.translation, rest: s}
	matches := engine.MatchReader(text)
	return matches, text.err
}

// Find gives the byte offsets of the first match at or after from, and then
// those of its groups if asked, which are -1 where unused. It is nil for no match.
func (r *Regexp) Find(s string, from int, groups bool) ([]int, error) {
	_, context := utf8.DecodeLastRuneInString(s[:from])
	engine, err := r.engine(s, min(context, afterContext))
	from -= context
	switch {
	case r.extentErr != nil:
		return nil, r.extentErr
	case groups && r.groupsErr != nil:
		return nil, r.groupsErr
	case err != nil:
		return nil, err
	}
	var match []int
	if r.boundaries {
		text := &asciiStandIns{translation: &r.translation, rest: s[from:]}
		match = engine.FindReaderSubmatchIndex(text)
		err = text.err
	} else {
		match = engine.FindStringSubmatchIndex(s[from:])
	}
	if match == nil {
		return nil, err
	}
	match = match[2:]
	if !groups {
		match = match[:2]
	}
	for i, at := range match {
		if at >= 0 {
			match[i] += from
		}
	}
	return match, err
}

// asciiStandIns reads a text for Go's \b, which knows only the words of ASCII. It replaces any
// other letter with one of ASCII that the pattern cannot tell from it.
type asciiStandIns struct {
	*translation
	rest string
	err  error
}

func (s *asciiStandIns) ReadRune() (r rune, size int, err error) {
	if r, size = utf8.DecodeRuneInString(s.rest); size == 0 {
		return 0, 0, io.EOF
	}
	s.rest = s.rest[size:]
	if r < utf8.RuneSelf || !s.isWord(r) {
		return r, size, nil
	}
	for _, other := range "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		if !slices.ContainsFunc(s.sets, func(chars set) bool { return chars.has(r) != chars.has(other) }) {
			return other, size, nil
		}
	}
	s.err = errors.New("a word boundary together with the letter " + string(r))
	return r, size, nil
}
