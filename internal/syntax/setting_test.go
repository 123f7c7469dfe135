package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

func showSettings(o *outline.Outline) string {
	var shown []string
	for _, s := range o.Settings(func(int) (string, bool) { return "t", true }) {
		text := s.Name + "=" + s.Value
		switch {
		case s.Computed:
			text = s.Name + "=?"
		case s.Reset:
			text = "reset " + s.Name
		}
		if s.Local {
			text = "local " + text
		}
		shown = append(shown, text)
	}
	if o.Sets && !o.OnlySets {
		shown = append(shown, "and more")
	}
	return strings.Join(shown, ", ")
}

var settingCases = map[syntax.Dialect]map[string]string{
	syntax.Postgres: {
		"SET LOCAL TIME ZONE -5":                  "local timezone=-5",
		"SET TIME ZONE LOCAL":                     "reset timezone",
		"SET SESSION SESSION AUTHORIZATION 'Ann'": "session_authorization=Ann",
		"SET SESSION AUTHORIZATION DEFAULT":       "reset session_authorization",
		`SET local."A" TO 'x', 'y'`:               "local.a=x",
		"SET SCHEMA 'app'; RESET ALL":             "search_path=app, reset all settings",
		"DO $$ BEGIN UPDATE t SET a = 1; IF b THEN SET LOCAL ROLE r; END IF; END $$": "local role=?, and more",
		"DO $$ BEGIN EXECUTE format('SET ROLE %I', r); END $$":                       "role=?, and more",
		"DO $$ BEGIN EXECUTE format('SET %I = 1', r); END $$":                        "=?, and more",
		"SET work_mem = $1":                             "work_mem=?",
		"SET TRANSACTION READ ONLY":                     "",
		"SELECT set_config('A.b', $1, $2) x":            "local a.b=t",
		"SELECT set_config('a.b', 'x', false) LIMIT 0":  "a.b=?, and more",
		"SELECT set_config('a.b', 'x' || y, 'yes')":     "local a.b=?",
		"SELECT set_config('a.b', 'x' || 'y', 'yes')":   "local a.b=xy",
		"SELECT set_config('a.b', 'x', 1 = 1)":          "=?",
		"SELECT mine.set_config('a.b', 'x', true)":      "",
		"ALTER ROLE ann SET work_mem = 1":               "",
		"EXPLAIN SELECT set_config('a.b', 'x', false)":  "",
		"CREATE VIEW v AS SELECT set_config(a, b, c)":   "",
		"UPDATE t SET a = set_config('a.b', 'x', true)": "local a.b=?, and more",
	},
	syntax.MySQL: {
		"SET GLOBAL a = 1, b = 2, SESSION c = 3, d = ON": "c=3, d=on, and more",
		"SET @@GLOBAL.a = 1, b = -2, @@persist.c = 3":    "b=-2, and more",
		"SET PERSIST a = 1":                              "",
		"SET GLOBAL TRANSACTION READ ONLY":               "",
		"SET DEFAULT ROLE r TO u":                        "",
		"SET PASSWORD = 'x'":                             "",
		"SET STATEMENT a = 1 FOR SELECT 1":               "",
		"SET @'A b' = 'x', @c = CURRENT_USER, @d := @c":  "@a b=x, @c=?, @d=?",
		"SET NAMES utf8mb4, @@local.a = DEFAULT":         "names=, reset a",
		"SET LOCAL TRANSACTION READ ONLY":                "transaction_read_only=on",
		"CALL p(1, @out)":                                "@out=?, and more",
		"SELECT @a, @b := 1 INTO @c, @d":                 "@b=?, @c=?, @d=?, and more",
	},
}

func TestSettings(t *testing.T) {
	for d, cases := range settingCases {
		for text, want := range cases {
			o, err := outline.Scan(text, d)
			if err != nil {
				t.Errorf("%s: %v", text, err)
			} else if got := showSettings(o); got != want {
				t.Errorf("%s\nsets %q, want %q", text, got, want)
			}
		}
	}
}

var routineCases = map[string]string{
	"BEGIN PERFORM pg_catalog.set_config('App.T', $1, true); PERFORM app.log(x); END":    "local app.t; log",
	"SET ROLE r; SELECT set_config('a.b', v, scope)":                                     "role, a.b; ",
	"BEGIN EXECUTE 'SET LOCAL ROLE ' || quote_ident(r); END":                             "local role; ",
	"BEGIN q := format('SET SESSION AUTHORIZATION %I', r); EXECUTE q; END":               "session_authorization; ",
	"BEGIN EXECUTE format('SET LOCAL app.%I = %L', k, v); EXECUTE 'SET app.x' || k; END": "local , ; ",
	"BEGIN EXECUTE 'SELECT set_config(''a.b'', $1, false), f()' USING v; END":            "a.b; f",
	"BEGIN UPDATE t SET a = 1; EXECUTE 'UPDATE t ' || 'SET a.b = 1'; END":                "; ",
	"BEGIN PERFORM set_config('app.' || k, v, true); RESET ALL; END":                     ", local ; ",
}

func TestScanRoutine(t *testing.T) {
	for body, want := range routineCases {
		r := outline.ScanRoutine(body)
		var names []string
		for _, s := range r.Settings {
			if s.Local {
				s.Name = "local " + s.Name
			}
			names = append(names, s.Name)
		}
		if got := strings.Join(names, ", ") + "; " + strings.Join(r.Calls, ", "); got != want {
			t.Errorf("%s\ngave %q, want %q", body, got, want)
		}
	}
}

// FuzzScanRoutine requires that any body can be read, and gives no nameless call.
func FuzzScanRoutine(f *testing.F) {
	for body := range routineCases {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range outline.ScanRoutine(body).Calls {
			if name == "" {
				t.Errorf("%q calls a function without a name", body)
			}
		}
	})
}

// FuzzSettings requires the SQL that repeats a setting to be one statement.
func FuzzSettings(f *testing.F) {
	for d, cases := range settingCases {
		for text := range cases {
			f.Add(text, d == syntax.MySQL)
		}
	}
	fuzz(f, func(t *testing.T, o *outline.Outline) {
		for _, s := range o.Settings(nil) {
			if parts, _, _ := outline.Split(s.SQL, o.Dialect); len(parts) > 1 {
				t.Errorf("%q is repeated as %s", o.Text, fmt.Sprint(parts))
			}
		}
	})
}
