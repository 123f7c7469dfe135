package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mediator/mediator/internal/config"
	"github.com/mediator/mediator/internal/engine"
	"github.com/mediator/mediator/internal/snapdef"
	"github.com/mediator/mediator/snapshots"
)

// graph holds the snapshots to draw, member against time, and a query's cut through them.
type graph struct {
	lanes    []lane
	from, to time.Time
	// cut is zero without a query. inner and outer are its bands' whole widths.
	cut          time.Time
	inner, outer time.Duration
}

// lane is one member's snapshots, oldest first.
type lane struct {
	member  string
	bubbles []snapdef.Info
	// chosen is nil unless the query reads the member.
	chosen *config.SnapshotUse
}

func (o *options) bubblesCommand() *cobra.Command {
	var svg, window string
	cmd := &cobra.Command{
		Use:     "bubbles [QUERY]",
		Short:   "Draw the store's snapshots, with a query's cut and bands",
		Example: `  mediator bubbles "SELECT * FROM crm.customers, sales.orders USING icb = '1m' AND ocb = '5m'" --svg cut.svg`,
		Args:    cobra.MaximumNArgs(1),
		RunE: o.inspecting(func(cmd *cobra.Command, in *engine.Inspector, query []string) error {
			g, err := readGraph(cmd, in, query)
			if err == nil {
				err = g.frame(window)
			}
			switch {
			case err != nil:
				return err
			case svg == "-":
				_, err = fmt.Fprint(cmd.OutOrStdout(), g.svg())
				return err
			case svg != "":
				err = os.WriteFile(svg, []byte(g.svg()), 0o644)
			}
			return errors.Join(g.draw(cmd.OutOrStdout(), cmp.Or(terminalWidth(cmd.OutOrStdout()), 100)), err)
		}),
	}
	cmd.Flags().StringVar(&svg, "svg", "", "also write the picture to this `FILE`; with -, print only that")
	cmd.Flags().StringVar(&window, "window", "", "show only this much `TIME`, such as 1h, around the cut or up to the newest snapshot")
	return cmd
}

// byMember groups snapshots, each member's oldest first.
func byMember(list []snapdef.Info) (lines [][]snapdef.Info) {
	slices.SortStableFunc(list, func(a, b snapdef.Info) int {
		return cmp.Or(strings.Compare(a.Member, b.Member), a.TakenAt.Compare(b.TakenAt))
	})
	for i, s := range list {
		if i == 0 || list[i-1].Member != s.Member {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], s)
	}
	return lines
}

func readGraph(cmd *cobra.Command, in *engine.Inspector, query []string) (*graph, error) {
	list, err := in.Snapshots(cmd.Context())
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, errors.New("there are no snapshots: name a store with mediator.store, and take some with CREATE SNAPSHOT")
	}
	g := &graph{}
	for _, line := range byMember(list) {
		g.lanes = append(g.lanes, lane{member: line[0].Member, bubbles: line})
	}
	if len(query) == 0 {
		return g, nil
	}
	report, keys, err := in.Cut(cmd.Context(), query[0])
	if err != nil {
		return nil, err
	}
	g.cut, g.outer = report.Cut, *cmp.Or(keys.OCB, new(snapshots.Unbounded))
	g.inner = *cmp.Or(keys.ICB, &g.outer)
	for _, use := range report.Snapshots {
		at := slices.IndexFunc(g.lanes, func(l lane) bool { return l.member == use.Member })
		if at < 0 {
			at, g.lanes = len(g.lanes), append(g.lanes, lane{member: use.Member})
		}
		g.lanes[at].chosen = &use
	}
	return g, nil
}

// frame sets the span of time to show.
func (g *graph) frame(window string) error {
	var times []time.Time
	for _, l := range g.lanes {
		for _, b := range l.bubbles {
			times = append(times, b.TakenAt)
		}
		if l.chosen != nil {
			times = append(times, l.chosen.TakenAt, g.cut)
		}
	}
	g.from, g.to = slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	if window != "" {
		width, err := config.ParseDuration(window)
		if err != nil {
			return fmt.Errorf("--window: %w", err)
		}
		if !g.cut.IsZero() {
			g.to = g.cut.Add(width / 2)
		}
		g.from = g.to.Add(-width)
	} else if reach := g.outer / 2; !g.cut.IsZero() && reach < 2*g.to.Sub(g.from) {
		// A band's edges are shown unless they would squeeze the snapshots together.
		g.from = slices.MinFunc([]time.Time{g.from, g.cut.Add(-reach)}, time.Time.Compare)
		g.to = slices.MaxFunc([]time.Time{g.to, g.cut.Add(reach)}, time.Time.Compare)
	}
	margin := max(g.to.Sub(g.from)/25, time.Millisecond)
	g.from, g.to = g.from.Add(-margin), g.to.Add(margin)
	return nil
}

// place returns where t lies, from 0 to 1 within the frame.
func (g *graph) place(t time.Time) float64 {
	return t.Sub(g.from).Seconds() / g.to.Sub(g.from).Seconds()
}

func (g *graph) shows(t time.Time) bool { return !t.Before(g.from) && !t.After(g.to) }

// band returns the places of a band's edges, within the frame.
func (g *graph) band(width time.Duration) (from, to float64) {
	return max(0, g.place(g.cut.Add(-width/2))), min(1, g.place(g.cut.Add(width/2)))
}

// ticks returns at most n round times within the frame, and their layout.
func (g *graph) ticks(n int) (times []time.Time, layout string) {
	const s, m, h = time.Second, time.Minute, time.Hour
	step := time.Millisecond
	for _, round := range []time.Duration{10 * step, 100 * step, 250 * step, 500 * step, s, 2 * s, 5 * s, 15 * s, 30 * s, m, 2 * m, 5 * m, 15 * m, 30 * m, h, 3 * h, 6 * h, 12 * h, 24 * h} {
		if g.to.Sub(g.from)/step >= time.Duration(n) {
			step = round
		}
	}
	for g.to.Sub(g.from)/step >= time.Duration(n) {
		step *= 2
	}
	for t := g.from.Truncate(step).Add(step); t.Before(g.to); t = t.Add(step) {
		times = append(times, t.UTC())
	}
	switch {
	case step < s:
		return times, "15:04:05.000"
	case step < h:
		return times, time.TimeOnly
	}
	return times, "Jan 2 15:04"
}

// title returns the picture's heading.
func (g *graph) title() string {
	if g.cut.IsZero() {
		return "Snapshots up to " + g.to.UTC().Format(time.DateOnly) + ", in UTC"
	}
	width := func(d time.Duration) string {
		if d == snapshots.Unbounded {
			return "unbounded"
		}
		return d.String()
	}
	return fmt.Sprintf("Cut at %s UTC; inner band %s, outer band %s", g.cut.UTC().Format("2006-01-02 15:04:05.000"), width(g.inner), width(g.outer))
}

// choice says what the query would read of a lane.
func (l lane) choice() string {
	what := fmt.Sprint("snapshot ", l.chosen.ID)
	if l.chosen.Refresh != "" {
		what = l.chosen.Refresh + " refresh"
	}
	band := l.chosen.Band + " band"
	if l.chosen.Band == string(snapshots.Outside) {
		band = "outside the bands"
	}
	return fmt.Sprintf("%s, %s, %s from the cut", what, band, l.chosen.Distance.Round(time.Millisecond))
}
