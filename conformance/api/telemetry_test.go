package api

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/mediator/mediator/conformance/examples"
	"github.com/mediator/mediator/conformance/internal/fixture"
	"github.com/mediator/mediator/conformance/internal/harness"
)

// observed is a mediator with all of its telemetry on.
type observed struct {
	harness.Mediator
	log    *harness.Log
	spans  *tracetest.SpanRecorder
	reader *metric.ManualReader
}

func openObserved(t *testing.T, options string, members ...harness.Member) observed {
	o := observed{log: &harness.Log{}, spans: tracetest.NewSpanRecorder(), reader: metric.NewManualReader()}
	db, err := examples.OpenObserved(harness.DSNOf(options, members...), slog.New(slog.NewTextHandler(o.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		trace.NewTracerProvider(trace.WithSpanProcessor(o.spans)), metric.NewMeterProvider(metric.WithReader(o.reader)))
	harness.Check(t, err)
	o.Mediator = harness.Adopt(t, db)
	return o
}

func attributesOf(s trace.ReadOnlySpan) string {
	set := attribute.NewSet(s.Attributes()...)
	return set.Encoded(attribute.DefaultEncoder())
}

// metrics gives each point by its name and its attribute's value.
func (o observed) metrics(t *testing.T) map[string]float64 {
	var all metricdata.ResourceMetrics
	harness.Check(t, o.reader.Collect(t.Context(), &all))
	points := map[string]float64{}
	add := func(name string, set attribute.Set, value float64) {
		by, _ := set.Get(0)
		points[strings.TrimSpace(name+" "+by.Value.AsString())] = value
	}
	for _, scope := range all.ScopeMetrics {
		for _, m := range scope.Metrics {
			switch data := m.Data.(type) {
			case metricdata.Gauge[float64]:
				for _, p := range data.DataPoints {
					add(m.Name, p.Attributes, p.Value)
				}
			case metricdata.Sum[int64]:
				for _, p := range data.DataPoints {
					add(m.Name, p.Attributes, float64(p.Value))
				}
			}
		}
	}
	return points
}

func TestEachMemberStatementIsAChildSpan(t *testing.T) {
	t.Parallel()
	harness.ForKinds(t, harness.AllKinds, func(t *testing.T, k *harness.Kind) {
		f := fixture.NewFamily(t, k, "")
		o := openObserved(t, "", f.Home, f.Away)
		o.Exec(t, fixture.FamilyIndex)
		hidden := " WHERE c.name <> '" + harness.Password + "' -- " + harness.Password + "\n"
		for query, plan := range map[string]string{
			fixture.FamilyNames + hidden + harness.Using("plan = live"): "live", fixture.FamilyNames + hidden + harness.Using("plan = index"): "index",
			"SELECT id FROM home.parent c" + hidden:                                               "passthrough|live",
			"UPDATE away.child c SET pid = p.id FROM home.parent p" + hidden + "AND p.id = c.pid": "live",
			"CREATE SNAPSHOT OF away":                                                             "",
		} {
			earlier := len(o.spans.Ended())
			report := o.Query(t, query).Report
			spans := o.spans.Ended()[earlier:]
			root, got, want := spans[len(spans)-1], []string{}, []string{}
			harness.ExpectText(t, attributesOf(root), "db.query.text="+query[:6], "mediator.plan=("+plan+")")
			for _, s := range spans {
				harness.ExpectNoPassword(t, attributesOf(s))
				if s != root && s.Parent().SpanID() == root.SpanContext().SpanID() {
					got = append(got, s.Name())
				}
			}
			for name, traffic := range report.Members {
				want = append(want, slices.Repeat([]string{name}, traffic.Statements)...)
			}
			if diff := harness.DiffRows(got, want, false); diff != "" || len(want) == 0 {
				t.Errorf("the children of %s: %s", query, diff)
			}
		}
		earlier := len(o.spans.Ended())
		o.Refuses(t, "INSERT INTO away.child VALUES (10, 1, '"+harness.Password+"')", "member away")
		for _, s := range o.spans.Ended()[earlier:] {
			harness.ExpectText(t, attributesOf(s)+s.Status().Code.String(), "error.type=.*Error$")
			harness.ExpectNoPassword(t, attributesOf(s)+s.Status().Description)
		}
	})
}

func TestPlainDSNTracesOnlyUnderARecordedSpan(t *testing.T) {
	t.Parallel()
	f, spans := fixture.NewFamily(t, harness.SQLite, ""), tracetest.NewSpanRecorder()
	ctx, parent := trace.NewTracerProvider(trace.WithSpanProcessor(spans)).Tracer("test").Start(t.Context(), "request")
	for _, ctx := range []context.Context{t.Context(), ctx} {
		harness.Check(t, f.Attempt(ctx, fixture.FamilyNames))
	}
	var names []string
	for _, s := range spans.Ended() {
		names = append(names, fmt.Sprint(s.Name(), s.Parent().SpanID() == parent.SpanContext().SpanID()))
	}
	if diff := harness.DiffRows(names, []string{"mediatortrue", "homefalse", "awayfalse"}, false); diff != "" {
		t.Error(diff)
	}
}

func TestMetricsAndLogFollowAnOutage(t *testing.T) {
	t.Parallel()
	f := fixture.NewFamily(t, harness.Postgres, "")
	away, wire := f.Away.Proxied(t)
	o := openObserved(t, harness.RarePolls, f.Home, away)
	o.Exec(t, fixture.FamilyIndex)
	o.TakeSnapshot(t, "home")
	o.TakeSnapshot(t, "away")
	f.Away.Exec(t, "UPDATE child SET name = 'new' WHERE id = 10")
	o.Indexed().Within("1h").Expect(t, fixture.FamilyNames, "ann|cy", "bob|di")
	f.Away.Exec(t, "TRUNCATE child", fixture.AddEd)
	o.Within("1h").Expect(t, fixture.FamilyNames, "ann|ed")
	o.Indexed().Expect(t, fixture.FamilyNames, "ann|ed")
	wire.Cut()
	o.Expect(t, fixture.FamilyNames+harness.Using("fallback = snapshot", "plan = live"), "ann|cy", "bob|di")
	o.Indexed().Refuses(t, fixture.ChildIDs, "member away")

	points := o.metrics(t)
	for name, want := range map[string]float64{
		"index.ready family": 1, "index.tuples family": 1, "index.builds family": 2, "rows.scrubbed family": 2, "fallbacks live": 1, "fallbacks snapshot": 1,
	} {
		if got := points["mediator."+name]; got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	for _, name := range []string{"index.lag family", "index.size family", "snapshot.age away", "memory.used"} {
		if points["mediator."+name] <= 0 {
			t.Errorf("%s is not above 0: %v", name, points)
		}
	}
	harness.ExpectText(t, o.log.String(), `INFO msg="join index is ready" index=family tuples=2`, `INFO msg="snapshot is taken" member=away`,
		`WARN msg="join index is built again"`, `DEBUG msg="query runs live"`, `WARN msg="polls fail" member=away`)
	harness.ExpectNoPassword(t, o.log.String(), f.Away)
	wire.Resume()
	harness.Check(t, o.DB.Close())
	if left := o.metrics(t); len(left) > 0 {
		t.Errorf("a closed sql.DB still has the metrics %v", left)
	}
}

func TestExplainSuggestsAnIndexThatServes(t *testing.T) {
	t.Parallel()
	for _, dialect := range []*harness.Kind{harness.Postgres, harness.MySQL} {
		f := fixture.NewFamily(t, harness.MySQL, "mediator.dialect="+dialect.Name)
		f.Away.Exec(t, "CREATE TABLE `order` (id integer PRIMARY KEY, `Child Name` varchar(40))", "INSERT INTO `order` VALUES (1, 'cy')", "CREATE TABLE keyless (pid integer)")
		explain := func(query string) string { return strings.Join(f.Query(t, "EXPLAIN "+query).Rows, "\n") }
		suggested := func(query string) string { _, text, _ := strings.Cut(explain(query), "\nsuggestion: "); return text }
		for _, query := range []string{
			fixture.FamilyNames + " WHERE p.id = 1",
			"SELECT count(*) FROM parent, child WHERE pid = parent.id AND child.id > parent.id",
			fixture.FamilyNames + " JOIN away." + dialect.Quote("order") + " o ON o." + dialect.Quote("Child Name") + " = c.name",
			"SELECT * FROM (" + fixture.ChildIDs + ") s ORDER BY 1 LIMIT 1",
		} {
			want, index := f.Live().Query(t, query).Rows, suggested(query)
			if index == "" {
				t.Fatalf("no suggestion:\n%s", explain(query))
			}
			f.Exec(t, index)
			f.Indexed().Expect(t, query, want...)
			if again := suggested(query + harness.Using("plan = live")); again != "" {
				t.Errorf("%s is suggested twice", again)
			}
			f.Exec(t, "DROP JOIN INDEX "+strings.Fields(index)[3])
		}
		for _, query := range []string{
			"SELECT 1 FROM home.parent p JOIN away.keyless k ON k.pid = p.id", "SELECT 1 FROM home.parent p LEFT JOIN away.child c ON c.pid = p.id",
			fixture.FamilyNames + " JOIN away.keyless k ON k.pid = p.id",
		} {
			if index := suggested(query); index != "" {
				t.Errorf("%s\ncannot use %s", query, index)
			}
		}
		for line := range strings.Lines(explain("ANALYZE " + fixture.FamilyNames + " ORDER BY 1")) {
			if strings.HasPrefix(line, " ") && !regexp.MustCompile(`\[\d+ rows, .*s\]`).MatchString(line) {
				t.Errorf("an operator lacks its rows and time: %s", line)
			}
		}
	}
}
