package mysql

import (
	"testing"

	"github.com/mediator/mediator/internal/testdb"
	"github.com/mediator/mediator/internal/value"
)

func TestSystemZoneIsListedOnlyWhenItChanges(t *testing.T) {
	conn, err := testdb.MySQL(t).DB.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var d dialect
	for _, c := range []struct {
		set, name, offset string
		hours             int64
	}{{"+01:00", "A", "1", 1}, {"+02:00", "A", "1", 1}, {"+02:00", "A", "2", 2}, {"+03:00", "B", "2", 3}} {
		if _, err := conn.ExecContext(t.Context(), "SET time_zone = '"+c.set+"'"); err != nil {
			t.Fatal(err)
		}
		got, err := d.systemRules(t.Context(), conn, c.name, c.offset)
		if err != nil || len(got.Changes) == 0 || got.Changes[0].Before != c.hours*3600*value.Second {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
