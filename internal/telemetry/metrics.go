package telemetry

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// Readings are a sql.DB's figures at one time.
type Readings struct {
	Indexes []IndexReading
	// Newest holds the time of each member's newest snapshot.
	Newest map[string]time.Time
	Memory int64
}

// IndexReading describes a join index. Lag has a meaning only if it is Ready.
type IndexReading struct {
	Name                            string
	Ready                           bool
	Lag                             time.Duration
	Tuples, Bytes, Builds, Scrubbed int64
}

// Observe offers metrics to a provider, or to the global one, until stop is called. They
// are all read when the provider collects them, so that statements record nothing.
func (h *Hub) Observe(provider metric.MeterProvider, read func(context.Context) Readings) (stop func() error, _ error) {
	if provider == nil {
		provider = otel.GetMeterProvider()
	}
	meter := provider.Meter(scope)
	var all []metric.Observable
	var errs []error
	gauge := func(name, unit, meaning string) metric.Float64Observable {
		g, err := meter.Float64ObservableGauge("mediator."+name, metric.WithUnit(unit), metric.WithDescription(meaning))
		all, errs = append(all, g), append(errs, err)
		return g
	}
	counter := func(name, unit, meaning string) metric.Int64Observable {
		c, err := meter.Int64ObservableCounter("mediator."+name, metric.WithUnit(unit), metric.WithDescription(meaning))
		all, errs = append(all, c), append(errs, err)
		return c
	}
	var (
		ready     = gauge("index.ready", "1", "Whether a join index can answer")
		lag       = gauge("index.lag", "s", "How far a join index may be behind its members")
		tuples    = gauge("index.tuples", "{tuple}", "The tuples of a join index")
		size      = gauge("index.size", "By", "The memory of a join index")
		builds    = counter("index.builds", "{build}", "How often a join index was built from its members")
		scrubbed  = counter("rows.scrubbed", "{row}", "Rows taken out of members' answers, or put back")
		fallbacks = counter("fallbacks", "{query}", "Queries that an index or a member could not answer, and another plan did")
		age       = gauge("snapshot.age", "s", "The age of a member's newest snapshot")
		memory    = gauge("memory.used", "By", "What statements, indexes and caches hold")
	)
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	of := func(key, value string) metric.ObserveOption {
		return metric.WithAttributes(attribute.String("mediator."+key, value))
	}
	registration, err := meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		r := read(ctx)
		for _, ix := range r.Indexes {
			name := of("index", ix.Name)
			if ix.Ready {
				o.ObserveFloat64(ready, 1, name)
				o.ObserveFloat64(lag, ix.Lag.Seconds(), name)
			} else {
				o.ObserveFloat64(ready, 0, name)
			}
			o.ObserveFloat64(tuples, float64(ix.Tuples), name)
			o.ObserveFloat64(size, float64(ix.Bytes), name)
			o.ObserveInt64(builds, ix.Builds, name)
			o.ObserveInt64(scrubbed, ix.Scrubbed, name)
		}
		for member, taken := range r.Newest {
			o.ObserveFloat64(age, time.Since(taken).Seconds(), of("member", member))
		}
		o.ObserveInt64(fallbacks, h.ToLive.Load(), of("plan", "live"))
		o.ObserveInt64(fallbacks, h.ToSnapshot.Load(), of("plan", "snapshot"))
		o.ObserveFloat64(memory, float64(r.Memory))
		return nil
	}, all...)
	if err != nil {
		return nil, err
	}
	return registration.Unregister, nil
}
