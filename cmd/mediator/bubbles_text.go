package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
)

// draw prints the graph in characters, at most width to a line.
func (g *graph) draw(out io.Writer, width int) error {
	margin := 0
	for _, l := range g.lanes {
		margin = max(margin, runewidth.StringWidth(printable(l.member))+2)
	}
	cells := max(20, width-margin-1)
	column := func(place float64) int { return min(cells-1, int(place*float64(cells))) }
	background := slices.Repeat([]rune{' '}, cells)
	if !g.cut.IsZero() {
		for _, band := range []struct {
			width time.Duration
			shade rune
		}{{g.outer, '░'}, {g.inner, '▒'}} {
			for from, to := g.band(band.width); from <= to; from += 1 / float64(2*cells) {
				background[column(from)] = band.shade
			}
		}
		background[column(g.place(g.cut))] = '│'
	}
	var b strings.Builder
	line := func(label string, row []rune) {
		b.WriteString(strings.TrimRight(runewidth.FillRight(label, margin)+string(row), " ") + "\n")
	}
	b.WriteString(g.title() + "\n\n")
	for _, l := range g.lanes {
		row := []rune(strings.ReplaceAll(string(background), " ", "·"))
		for _, bubble := range l.bubbles {
			if g.shows(bubble.TakenAt) {
				row[column(g.place(bubble.TakenAt))] = '○'
			}
		}
		if l.chosen != nil && g.shows(l.chosen.TakenAt) {
			mark := '●'
			if l.chosen.Refresh != "" {
				mark = '◆'
			}
			row[column(g.place(l.chosen.TakenAt))] = mark
		}
		line(printable(l.member), row)
		line("", background)
	}
	axis, labels := slices.Repeat([]rune{'─'}, cells), slices.Repeat([]rune{' '}, cells)
	times, layout := g.ticks(max(2, cells/16))
	for _, t := range times {
		at, label := column(g.place(t)), []rune(t.Format(layout))
		axis[at] = '┬'
		copy(labels[max(0, min(at-len(label)/2, cells-len(label))):], label)
	}
	line("", axis)
	line("", labels)
	b.WriteString("\n○ snapshot")
	if !g.cut.IsZero() {
		b.WriteString("  ● chosen  ◆ to be made  │ cut  ▒ inner band  ░ outer band\n")
	}
	b.WriteString("\n")
	for _, l := range g.lanes {
		if l.chosen != nil {
			line(printable(l.member), []rune(l.choice()))
		}
	}
	_, err := fmt.Fprint(out, b.String())
	return err
}
