package syntax_test

import (
	"reflect"
	"testing"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/syntax/parse"
)

// parseAll is parse.Statement, but fails as binding does on a subquery that is left unread.
func parseAll(o *outline.Outline) (syntax.Statement, error) {
	statement, err := parse.Statement(o)
	if unread := firstUnread(reflect.ValueOf(statement)); unread != nil {
		return nil, unread.Err
	}
	return statement, err
}

func firstUnread(v reflect.Value) (found *syntax.Unread) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if unread, ok := v.Interface().(*syntax.Unread); ok {
			return unread
		}
		return firstUnread(v.Elem())
	case reflect.Struct:
		for i := 0; i < v.NumField() && found == nil; i++ {
			found = firstUnread(v.Field(i))
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && found == nil; i++ {
			found = firstUnread(v.Index(i))
		}
	}
	return found
}

func TestUnreadSubqueries(t *testing.T) {
	for _, c := range []struct{ statement, text, tail, label string }{
		{"SELECT * FROM (SELECT a FROM t TABLESAMPLE system ($2)) s, u", "SELECT a FROM t TABLESAMPLE system ($2)", "", "a"},
		{"SELECT (SELECT f(a => 1) FROM t), 2", "SELECT f(a => 1) FROM t", "", "f"},
		{"SELECT 1 WHERE 1 IN (SELECT (SELECT f(a => 1) AS b) FROM t)", "SELECT f(a => 1) AS b", "", "b"},
		{"SELECT a FROM ONLY t UNION SELECT 1 ORDER BY 1", "SELECT a FROM ONLY t", "", "a"},
		{"SELECT 1 EXCEPT ALL SELECT a FROM ONLY t ORDER BY 1", "SELECT a FROM ONLY t", "", "a"},
		{"INSERT INTO u SELECT a FROM ONLY t ON CONFLICT DO NOTHING", "SELECT a FROM ONLY t", "", "a"},
		{"WITH RECURSIVE r AS (SELECT 1) CYCLE a SET b USING c SELECT 1", "SELECT 1", "CYCLE a SET b USING c", ""},
	} {
		o, err := outline.Scan(c.statement, syntax.Postgres)
		if err != nil {
			t.Fatal(err)
		}
		statement, err := parse.Statement(o)
		unread := firstUnread(reflect.ValueOf(statement))
		if err != nil || unread == nil || unread.Source.Text != c.text || unread.Source.Tail != c.tail || unread.Label.Text != c.label {
			t.Errorf("%s: got %+v and the error %v", c.statement, unread, err)
		}
	}
}
