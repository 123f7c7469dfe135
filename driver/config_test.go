package driver

import (
	"database/sql"
	"fmt"
	"log/slog"
	"reflect"
	"testing"
	"time"

	metricnoop "go.opentelemetry.io/otel/metric/noop"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	"github.com/mediator/mediator/internal/config"
)

// expectCopy fails unless every field of original is set, and copied prints the same.
func expectCopy[A, B any](t *testing.T, original A, copied B) {
	t.Helper()
	for field, v := range reflect.ValueOf(original).Fields() {
		if v.IsZero() {
			t.Errorf("the test does not set %s", field.Name)
		}
	}
	if want, got := fmt.Sprintf("%+v", original), fmt.Sprintf("%+v", copied); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestEveryFieldOfAConfigReachesTheEngine(t *testing.T) {
	c := Config{
		Members: []Member{{Name: "crm", DB: new(sql.DB)}}, Dialect: "mysql", Default: "crm", TimeZone: "UTC", Collation: "C",
		Store: "store.db", Poll: 1, Retention: 2, Memory: 3, Multiwrite: "refuse", ReadOnly: true, Options: "plan = live", Engine: "trino:",
		Logger: slog.Default(), TracerProvider: tracenoop.NewTracerProvider(), MeterProvider: metricnoop.NewMeterProvider(),
	}
	expectCopy(t, c, c.internal())
}

func TestEveryFieldOfAReportReachesTheCaller(t *testing.T) {
	from := config.Report{
		Plan: "index", Index: "family", Staleness: 1, Fallback: "why", Scrubbed: 2, Cut: time.Unix(3, 0),
		Snapshots: []config.SnapshotUse{{ID: 4}}, Weak: true, Members: map[string]config.Traffic{"crm": {Rows: 5}}, MayBeTorn: true,
	}
	var r Report
	r.copyFrom(&from)
	expectCopy(t, from, r)
}
