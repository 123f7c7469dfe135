package bench

import (
	"flag"
	"fmt"
	"html"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/mediator/mediator/conformance/internal/harness"
)

var chartPath = flag.String("chart", "", "where to draw the peers' medians, as SVG")

// The mediator's plans are blue and green, and the others grey and red.
var chartColours = []string{"#555555", "#9ecae1", "#3182bd", "#08306b", "#31a354", "#fc9272", "#fdd0a2", "#e6ab02", "#a50f15"}

// drawChart gives each question a group of bars, on a logarithmic scale of milliseconds.
func drawChart(b *testing.B, all *results) {
	if *chartPath == "" {
		return
	}
	const left, top, decade, decades, least, bar, gap = 56, 44, 50, 6, -2, 11, 18
	group := bar*len(all.runners[0]) + gap
	width, bottom := left+group*len(all.questions), top+decade*decades
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">`+"\n", width, bottom+28)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	text := func(x, y int, anchor, s string) {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
	}
	box := func(x, y, w, h int, colour string) {
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, w, h, colour)
	}
	for d := range decades + 1 {
		box(left-4, bottom-d*decade, width, 1, "#dddddd")
		text(left-8, bottom-d*decade+4, "end", fmt.Sprint(math.Pow10(least+d)))
	}
	text(left-8, 22, "end", "ms")
	x := left + gap/2
	for c, contender := range all.runners[0] {
		box(x, 12, bar, bar, chartColours[c])
		text(x+bar+4, 22, "start", contender.name)
		x += bar + 20 + 7*len(contender.name)
		for q := range all.questions {
			if r := all.find(q, contender.name); r != nil {
				height := max(1, int(decade*(math.Log10(r.times.median().Seconds()*1000)-least)))
				box(left+gap/2+q*group+c*bar, bottom-height, bar-1, height, chartColours[c])
			}
		}
	}
	for q, name := range all.questions {
		text(left+q*group+group/2, bottom+18, "middle", name)
	}
	harness.Check(b, os.WriteFile(*chartPath, []byte(svg.String()+"</svg>\n"), 0o644))
}
