package snapshots

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Strategy is a way to choose a cut.
type Strategy string

// The strategies.
const (
	// Simple takes Params.Cut.
	Simple Strategy = "simple"
	// Primary takes the time of the primary member's newest snapshot.
	Primary Strategy = "primary"
	// Mean takes the weighted mean time of all snapshots.
	Mean Strategy = "mean"
	// Greedy goes back through the snapshots' times while that brings each
	// member's nearest snapshot closer together.
	Greedy Strategy = "greedy"
	// Clustered takes the weighted mean of a cut for each cluster of members.
	Clustered Strategy = "cluster"
	// Dynamic is Greedy over the snapshots as they would be after refreshing,
	// and skips the cuts that no refresh makes valid.
	Dynamic Strategy = "dynamic"
)

// Refresh is a way to replace a snapshot that lies outside the outer band.
type Refresh string

// The refreshes.
const (
	// Exact rolls a snapshot to the cut, and Fuzzy to the outer band's newer edge.
	Exact Refresh = "exact"
	Fuzzy Refresh = "fuzzy"
	// Full copies the member as it is now.
	Full Refresh = "full"
	None Refresh = "none"
)

// Band says how near a snapshot is to the cut.
type Band string

// The bands.
const (
	Inner   Band = "inner"
	Outer   Band = "outer"
	Outside Band = "outside"
)

// Unbounded is the width of a band, or the age, that everything is within.
const Unbounded time.Duration = math.MaxInt64

// Cluster is a group of members, with its weight among the groups.
type Cluster struct {
	Members []string
	Weight  float64
	// Strategy is Mean, which is also what an empty one means, Greedy or Dynamic.
	Strategy Strategy
}

// Params says which cut is wanted. Start from Defaults.
type Params struct {
	Now      time.Time
	Strategy Strategy
	Refresh  Refresh
	// InnerBand and OuterBand are full widths, centred on the cut.
	InnerBand, OuterBand time.Duration
	// MaxAge rules out older cuts. With an unbounded OuterBand it also rules
	// out older snapshots.
	MaxAge  time.Duration
	Cut     time.Time
	Primary string
	// Clusters may leave members out: each is then a cluster of weight 1.
	Clusters []Cluster
	// Weak accepts a snapshot outside the outer band where no refresh helps.
	Weak bool
	// History reports whether a member's snapshots can be rolled to a time. If it is nil, they all
	// can.
	History func(member string, t time.Time) bool
	// Down lists the members that cannot be copied.
	Down []string
}

// Defaults returns the Params of a query that sets none of them.
func Defaults(now time.Time) Params {
	return Params{Now: now, Strategy: Dynamic, Refresh: Full, InnerBand: Unbounded, OuterBand: Unbounded, MaxAge: Unbounded}
}

func (p *Params) check(members []string) error {
	switch {
	case len(members) == 0:
		return errors.New("a cut needs at least one member")
	case !slices.Contains([]Strategy{Simple, Primary, Mean, Greedy, Clustered, Dynamic}, p.Strategy):
		return fmt.Errorf("unknown strategy %q", p.Strategy)
	case !slices.Contains([]Refresh{Exact, Fuzzy, Full, None}, p.Refresh):
		return fmt.Errorf("unknown refresh %q", p.Refresh)
	case p.InnerBand < 0 || p.MaxAge < 0:
		return errors.New("icb, ocb and max_age cannot be negative")
	case p.InnerBand > p.OuterBand:
		return fmt.Errorf("icb (%s) is wider than ocb (%s): narrow icb or widen ocb", p.InnerBand, p.OuterBand)
	case p.Strategy == Simple && p.Cut.IsZero():
		return errors.New("strategy = simple needs a time: add cut = '...'")
	case p.Strategy != Simple && !p.Cut.IsZero():
		return fmt.Errorf("a given cut means strategy = simple, not %s: leave one of them out", p.Strategy)
	case p.Cut.After(p.Now):
		return fmt.Errorf("the cut %s is in the future: give one no later than %s (a time without a zone is in UTC)", formatTime(p.Cut), formatTime(p.Now))
	case p.Strategy == Simple && p.Now.Sub(p.Cut) > p.MaxAge:
		return fmt.Errorf("the cut %s is older than max_age (%s): give a later cut or a larger max_age", formatTime(p.Cut), p.MaxAge)
	case p.Strategy == Primary && !slices.Contains(members, p.Primary):
		return fmt.Errorf("strategy = primary needs one of the query's members: add primary = %s, for example", members[0])
	}
	return p.checkClusters()
}

func (p *Params) checkClusters() error {
	var seen []string
	for _, c := range p.Clusters {
		if !(c.Weight > 0) || math.IsInf(c.Weight, 0) {
			return fmt.Errorf("the weight of cluster %v must be more than 0", c.Members)
		}
		if !slices.Contains([]Strategy{"", Mean, Greedy, Dynamic}, c.Strategy) {
			return fmt.Errorf("the strategy of cluster %v must be mean, greedy or dynamic", c.Members)
		}
		for _, m := range c.Members {
			if slices.Contains(seen, m) {
				return fmt.Errorf("member %s is in two clusters: list it once", m)
			}
			seen = append(seen, m)
		}
	}
	return nil
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.999999Z") }
