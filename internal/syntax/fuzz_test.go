package syntax_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
)

// fuzz runs check on every text that scans.
func fuzz(f *testing.F, check func(*testing.T, *outline.Outline)) {
	f.Helper()
	for _, e := range examples(f, files(f, "*.txt")...) {
		f.Add(e.sql, e.dialect == syntax.MySQL)
	}
	f.Fuzz(func(t *testing.T, sql string, mysql bool) {
		d := syntax.Postgres
		if mysql {
			d = syntax.MySQL
		}
		if o, err := outline.Scan(sql, d); err == nil {
			check(t, o)
		} else {
			checkPlaced(t, err)
		}
	})
}

func checkPlaced(t *testing.T, err error) {
	t.Helper()
	if e, ok := errors.AsType[*syntax.Error](err); !ok || e.Line < 1 || e.Column < 1 {
		t.Errorf("an error without a place: %v", err)
	}
}

// FuzzScan requires an outline's Text to be the statement that it describes.
func FuzzScan(f *testing.F) {
	fuzz(f, func(t *testing.T, o *outline.Outline) {
		again, err := outline.Scan(o.Text, o.Dialect)
		if err != nil || again.Kind != o.Kind || !reflect.DeepEqual(again.Tables, o.Tables) {
			t.Errorf("%q scans as %+v (%v), not as %+v", o.Text, again, err, o)
		}
	})
}

func FuzzParse(f *testing.F) {
	fuzz(f, func(t *testing.T, o *outline.Outline) {
		if statement, err := parseAll(o); err != nil {
			checkPlaced(t, err)
		} else if err := checkTables(o, statement); err != nil {
			t.Error(err)
		}
	})
}

// FuzzRewrite requires a hostile name to stay a name.
func FuzzRewrite(f *testing.F) {
	hostile := syntax.Name{{Text: "a\"`'; --", Quoted: true}}
	fuzz(f, func(t *testing.T, o *outline.Outline) {
		names := make([]syntax.Name, len(o.Tables))
		for i := range names {
			names[i] = hostile
		}
		if _, _, err := o.Rewrite(syntax.SQLite, names); err != nil {
			checkPlaced(t, err)
		}
		sql, args, err := o.Rewrite(o.Dialect, names)
		if err != nil {
			t.Fatal(err)
		}
		statement, err := parseAll(o)
		if err != nil {
			return
		}
		if d, ok := statement.(*syntax.Delete); ok && len(d.Target) > 1 {
			names = names[1:] // Once bare, the target only refers to a table of FROM.
		}
		again, err := outline.Scan(sql, o.Dialect)
		if err != nil || len(again.Params) != len(args) || len(again.Tables) != len(names) {
			t.Fatalf("%q with %v scans as %+v (%v)", sql, args, again, err)
		}
		for _, table := range again.Tables {
			if !reflect.DeepEqual(table.Name, hostile) {
				t.Errorf("%q names the table %s", sql, table.Name)
			}
		}
	})
}
