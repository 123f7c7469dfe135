// Package sqlite is the kind of member for SQLite: how to open a file, read its catalog, write its
// SQL and decode its values.
//
// It imports no driver, since two drivers of one name cannot be registered. Outside a STRICT table
// a column may hold values of any type. Such a column is unenforced, and the SQL that computes on
// it checks each value's type.
package sqlite

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/member/dml"
	"github.com/mediator/mediator/internal/member/render"
	"github.com/mediator/mediator/internal/syntax"
)

type dialect struct{ readOnly bool }

// These are the optional interfaces that the dialect implements.
var _ interface {
	member.ConnBound
	member.DependentFinder
	member.SessionLimiter
	member.SettingLister
	member.Stamper
	member.MismatchFinder
	member.ViewLister
	render.Checker
	dml.Rounder
} = dialect{}

// New returns the dialect for one member.
func New() dml.Kind { return dialect{} }

// NewReadOnly returns a dialect that opens files for reading alone.
func NewReadOnly() dml.Kind { return dialect{readOnly: true} }

func (dialect) Syntax() syntax.Dialect { return syntax.SQLite }

func (d dialect) Connect(scheme, dsn string) (*member.Pool, error) {
	own := dsn[len(scheme)+1:]
	if scheme != "sqlite" && scheme != "sqlite3" {
		return member.Registered(scheme, own)
	}
	names := []string{scheme, "sqlite", "sqlite3"}
	i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(sql.Drivers(), name) })
	if i < 0 {
		return nil, errors.New(`no SQLite driver is registered; add import _ "modernc.org/sqlite"`)
	}
	path, query, _ := strings.Cut(strings.TrimPrefix(own, "//"), "?")
	params, err := url.ParseQuery(query)
	if err != nil {
		return nil, errors.New("the DSN has malformed parameters")
	}
	if path == "" || path == "file:" {
		return nil, errors.New("the DSN names no file")
	}
	if !strings.Contains(strings.ToLower(query), "timeout") {
		addBusyTimeout(names[i], params)
	}
	if params.Get("cache") != "shared" {
		// Without a shared cache read_uncommitted does nothing. But a connection cannot tell us
		// that it has none, and would be refused.
		params["_pragma"] = slices.DeleteFunc(params["_pragma"], func(p string) bool { return strings.Contains(strings.ToLower(p), "read_uncommitted") })
	}
	memory := path == ":memory:" || path == "file::memory:" || params.Get("mode") == "memory"
	if memory && params.Get("cache") != "shared" {
		// Each connection would have a database of its own.
		path = "file:/" + rand.Text()
		params.Del("mode")
		params.Set("vfs", "memdb")
	}
	if d.readOnly && !memory {
		path = readOnlyURI(path, params)
	}
	own = path + "?" + params.Encode()
	pool, err := member.Registered(names[i], own)
	if err != nil {
		return nil, err
	}
	if memory {
		return pool, keepAlive(pool, own)
	}
	if file := fileOf(path); !params.Has("vfs") {
		pool.Absence = func() string { return absence(file) }
		// The other modes create nothing.
		if mode := params.Get("mode"); mode == "" || mode == "rwc" {
			createLate(pool, file, own)
		}
	}
	return pool, nil
}

// readOnlyURI returns the path as a URI, since drivers heed the mode only there. It removes the
// parameters that would make a read-only connection fail.
func readOnlyURI(path string, params url.Values) string {
	params.Set("mode", "ro")
	for _, name := range []string{"_txlock", "_journal", "_journal_mode", "_vacuum", "_auto_vacuum"} {
		params.Del(name)
	}
	params["_pragma"] = slices.DeleteFunc(params["_pragma"], writingPragma.MatchString)
	if strings.HasPrefix(path, "file:") {
		return path
	}
	return "file:" + strings.NewReplacer("%", "%25", "#", "%23").Replace(filepath.ToSlash(filepath.Clean(path)))
}

var writingPragma = regexp.MustCompile(`(?i)journal_mode|auto_vacuum|optimize`)

func addBusyTimeout(driver string, params url.Values) {
	milliseconds := fmt.Sprint(member.ConnectTimeout.Milliseconds())
	if driver == "sqlite3" {
		params.Set("_busy_timeout", milliseconds)
	} else {
		params.Add("_pragma", "busy_timeout("+milliseconds+")")
	}
}

// keepAlive holds a connection outside the pool, since a database in memory ends with its last
// connection.
func keepAlive(pool *member.Pool, dsn string) error {
	db, err := pool.Open(nil)
	if err != nil {
		return err
	}
	defer db.Close()
	pool.Closer, err = db.Driver().Open(dsn)
	return err
}

func (dialect) Classify(err error) member.Failure {
	// Drivers share SQLite's messages, and no error type.
	switch text := err.Error(); {
	case strings.Contains(text, "unable to open database file"), strings.Contains(text, "disk I/O error"):
		return member.Down
	case strings.Contains(text, "no such table"), strings.Contains(text, "no such column"), strings.Contains(text, "has no column named"):
		return member.Changed
	}
	return member.Other
}

// Isolation is always the default, which is serializable.
func (dialect) Isolation(sql.IsolationLevel) sql.IsolationLevel { return sql.LevelDefault }

func (dialect) Repeatable(sql.IsolationLevel) bool { return true }
