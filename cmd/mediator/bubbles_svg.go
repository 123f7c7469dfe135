package main

import (
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
)

const svgStyle = `<style>
text { font: 13px sans-serif; fill: #1f2933 } .small { font-size: 11px; fill: #52606d } .title { font-size: 15px; font-weight: bold }
.outer { fill: #e3effa } .inner { fill: #b9d7f2 } .lane { stroke: #9aa5b1 } .cut { stroke: #c2410c; stroke-width: 2 }
.bubble { fill: #fff; stroke: #52606d; stroke-width: 1.5 } .chosen { fill: #0b4f8a; stroke: #0b4f8a }
.refresh { fill: #fff; stroke: #0b4f8a; stroke-width: 2; stroke-dasharray: 3 2 }
</style>`

func (g *graph) svg() string {
	const plotWidth, top, laneHeight, radius = 760.0, 48, 56, 7
	left := 0.0
	for _, l := range g.lanes {
		left = max(left, float64(8*runewidth.StringWidth(l.member)+32))
	}
	bottom, width := top+laneHeight*len(g.lanes), left+plotWidth+40
	x := func(place float64) float64 { return left + place*plotWidth }
	var b strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	label := func(x float64, y int, anchor, class, text string) {
		add(`<text x="%.1f" y="%d" text-anchor="%s" class="%s">%s</text>`, x, y, anchor, class, html.EscapeString(printable(text)))
	}
	circle := func(x float64, y int, class, title string) {
		add(`<circle cx="%.1f" cy="%d" r="%d" class="%s"><title>%s</title></circle>`, x, y, radius, class, html.EscapeString(title))
	}
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" viewBox="0 0 %.0f %d">`, width, bottom+70, width, bottom+70)
	add(`%s<rect width="100%%" height="100%%" fill="#fff"/>`, svgStyle)
	label(16, 28, "start", "title", g.title())
	if !g.cut.IsZero() {
		for i, w := range []time.Duration{g.outer, g.inner} {
			from, to := g.band(w)
			add(`<rect x="%.1f" y="%d" width="%.1f" height="%d" class="%s"/>`, x(from), top, x(to)-x(from), bottom-top, []string{"outer", "inner"}[i])
		}
		add(`<path d="M%.1f %d V%d" class="cut"/>`, x(g.place(g.cut)), top-6, bottom)
	}
	for i, l := range g.lanes {
		y := top + laneHeight*i + laneHeight/2 - 6
		add(`<path d="M%.1f %d H%.1f" class="lane"/>`, x(0), y, x(1))
		label(left-12, y+4, "end", "", l.member)
		for _, bubble := range l.bubbles {
			if g.shows(bubble.TakenAt) {
				circle(x(g.place(bubble.TakenAt)), y, "bubble", fmt.Sprintf("snapshot %d, %s", bubble.ID, bubble.TakenAt.UTC().Format(time.RFC3339Nano)))
			}
		}
		if l.chosen != nil && g.shows(l.chosen.TakenAt) {
			at := g.place(l.chosen.TakenAt)
			class := "chosen"
			if l.chosen.Refresh != "" {
				class = "refresh"
			}
			circle(x(at), y, class, l.choice())
			// The words go to the side that has room, and keep clear of the cut.
			if cut := g.place(g.cut); cut < 0.5 {
				label(x(max(at, cut))+6, y+22, "start", "small", l.choice())
			} else {
				label(x(min(max(at, 0.4), cut))-6, y+22, "end", "small", l.choice())
			}
		}
	}
	add(`<path d="M%.1f %d H%.1f" class="lane"/>`, x(0), bottom, x(1))
	times, layout := g.ticks(8)
	for _, t := range times {
		add(`<path d="M%.1f %d v5" class="lane"/>`, x(g.place(t)), bottom)
		label(x(g.place(t)), bottom+18, "middle", "small", t.Format(layout))
	}
	for i, key := range [][2]string{{"bubble", "snapshot"}, {"chosen", "chosen"}, {"refresh", "to be made"}, {"inner", "inner band"}, {"outer", "outer band"}} {
		if at := left + 8 + 120*float64(i); i == 0 || !g.cut.IsZero() {
			circle(at, bottom+48, key[0], key[1])
			label(at+14, bottom+52, "start", "small", key[1])
		}
	}
	add("</svg>")
	return b.String()
}
