package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
)

// The plans, as the plan key and a Report name them.
const (
	PlanAuto        = "auto"
	PlanPassthrough = "passthrough"
	PlanLive        = "live"
	PlanIndex       = "index"
	PlanSnapshot    = "snapshot"
	PlanEngine      = "engine"
)

// The perspectives that add columns.
const (
	Projection = "projection"
	Scalar     = "scalar"
)

// Options holds USING keys. A zero field is a key that was not given.
type Options struct {
	Plan, Refresh, Strategy, Mode, Perspective, Fallback, Primary string

	Freshness, ICB, OCB, MaxAge *time.Duration
	Cut                         *time.Time
	Clusters                    []Cluster
}

// Cluster is one group of the clusters key.
type Cluster struct {
	Members  []string
	Weight   float64
	Strategy string
}

// Keys lists the USING keys.
var Keys = []string{
	"plan", "freshness", "icb", "ocb", "max_age", "refresh", "strategy", "cut", "primary", "clusters", "mode", "perspective", "fallback",
}

// Set gives one key its value.
func (o *Options) Set(key, text string) (err error) {
	switch key {
	case "plan":
		o.Plan, err = oneOf(text, PlanAuto, PlanLive, PlanIndex, PlanSnapshot, PlanEngine)
	case "freshness":
		o.Freshness, err = duration(text)
	case "icb":
		o.ICB, err = duration(text)
	case "ocb":
		o.OCB, err = duration(text)
	case "max_age":
		o.MaxAge, err = duration(text)
	case "refresh":
		o.Refresh, err = oneOf(text, "exact", "fuzzy", "full", "none")
	case "strategy":
		o.Strategy, err = oneOf(text, "dynamic", "greedy", "mean", "cluster", "primary", "simple")
	case "cut":
		o.Cut, err = instant(text)
	case "primary":
		o.Primary = text
	case "clusters":
		o.Clusters, err = parseClusters(text)
	case "mode":
		o.Mode, err = oneOf(text, "strong", "weak")
	case "perspective":
		o.Perspective, err = oneOf(text, "existential", Projection, Scalar)
	case "fallback":
		o.Fallback, err = oneOf(text, PlanSnapshot, "none")
	default:
		return fmt.Errorf("unknown USING key %q: the keys are %s", key, strings.Join(Keys, ", "))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// Settle fills in what the keys of one list imply, and checks that they agree.
func (o *Options) Settle() error {
	if o.Cut != nil {
		o.Strategy = cmp.Or(o.Strategy, "simple")
	}
	if o.Clusters != nil {
		o.Strategy = cmp.Or(o.Strategy, "cluster")
	}
	if o.ICB == nil && o.OCB == nil && o.MaxAge == nil && o.Cut == nil && o.Perspective != Scalar {
		return nil
	}
	switch {
	case o.Fallback == PlanSnapshot && o.Plan != PlanSnapshot && o.Cut == nil && o.Perspective != Scalar:
		// The bands are for the fallback.
	case o.Plan == PlanLive || o.Plan == PlanIndex || o.Plan == PlanEngine:
		return fmt.Errorf("plan = %s contradicts icb, ocb, max_age, cut and perspective = scalar, which select snapshots: leave one or the other out", o.Plan)
	default:
		o.Plan = PlanSnapshot
	}
	return nil
}

// Over returns o with the keys that it lacks taken from base.
func (o Options) Over(base Options) Options {
	if o.Strategy == "" || o.Strategy == "simple" {
		o.Cut = cmp.Or(o.Cut, base.Cut)
	}
	if o.Clusters == nil {
		o.Clusters = base.Clusters
	}
	// The inner band is not taken from base if it would exceed the outer band that o gives.
	if o.ICB == nil && (o.OCB == nil || base.ICB != nil && *base.ICB <= *o.OCB) {
		o.ICB = base.ICB
	}
	o.Plan, o.Refresh, o.Strategy = cmp.Or(o.Plan, base.Plan), cmp.Or(o.Refresh, base.Refresh), cmp.Or(o.Strategy, base.Strategy)
	o.Mode, o.Fallback, o.Primary = cmp.Or(o.Mode, base.Mode), cmp.Or(o.Fallback, base.Fallback), cmp.Or(o.Primary, base.Primary)
	o.Freshness, o.OCB, o.MaxAge = cmp.Or(o.Freshness, base.Freshness), cmp.Or(o.OCB, base.OCB), cmp.Or(o.MaxAge, base.MaxAge)
	return o
}

func oneOf(text string, words ...string) (string, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); slices.Contains(words, word) {
		return word, nil
	}
	return "", fmt.Errorf("%q is none of %s", text, strings.Join(words, ", "))
}

// ParseSwitch reads on or off.
func ParseSwitch(text string) (bool, error) {
	word, err := oneOf(text, "on", "true", "yes", "1", "off", "false", "no", "0")
	if err != nil {
		return false, fmt.Errorf("%q is neither on nor off", text)
	}
	return slices.Contains([]string{"on", "true", "yes", "1"}, word), nil
}

// ParseWeight reads a positive number.
func ParseWeight(text string) (float64, error) {
	w, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(w > 0) || math.IsInf(w, 0) {
		return 0, fmt.Errorf("the weight %q is not a number above 0", text)
	}
	return w, nil
}

func duration(text string) (*time.Duration, error) {
	d, err := ParseDuration(text)
	return &d, err
}

func instant(text string) (*time.Time, error) {
	v, err := value.Parse(value.TimestampTZType, text)
	if err != nil || v.IsInfinite() || v.Time().Year() < 1970 {
		return nil, fmt.Errorf("%q is not a time since 1970: write it as '2026-01-31 12:00:00+01:00'", text)
	}
	return new(v.Time()), nil
}

// parseClusters reads 'crm,sales:3; catalog:1:greedy'.
func parseClusters(text string) (clusters []Cluster, err error) {
	for group := range strings.SplitSeq(text, ";") {
		if strings.TrimSpace(group) == "" {
			continue
		}
		parts := strings.Split(group, ":")
		c := Cluster{Members: strings.Fields(strings.ReplaceAll(parts[0], ",", " ")), Weight: 1}
		if len(parts) > 3 || len(c.Members) == 0 {
			return nil, fmt.Errorf("%q is not a cluster: write members, then a weight and a strategy if wanted, as in 'crm,sales:3:greedy; catalog:1'", group)
		}
		if len(parts) > 1 {
			c.Weight, err = ParseWeight(parts[1])
		}
		if len(parts) > 2 && err == nil {
			c.Strategy, err = oneOf(parts[2], "mean", "greedy", "dynamic")
		}
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, c)
	}
	return clusters, nil
}
