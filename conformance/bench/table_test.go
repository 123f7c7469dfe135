package bench

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// figure gives three significant digits.
func figure(x float64) string {
	if x == 0 {
		return "0"
	}
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(math.Abs(x))))), 64)
}

func milliseconds(d time.Duration) string { return figure(d.Seconds() * 1000) }

// printTable writes Markdown. A benchmark's own log would be cut short.
func printTable(title string, header []string, rows [][]string) {
	fmt.Printf("\n%s\n\n", title)
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	rule := append([]string{"---"}, slices.Repeat([]string{"--:"}, len(header)-1)...)
	for _, cells := range append([][]string{header, rule}, rows...) {
		fmt.Fprintf(w, "| %s\t|\n", strings.Join(cells, "\t| "))
	}
	_ = w.Flush() // There is nowhere else to say so.
}

// results holds the runners of one race after another.
type results struct {
	questions []string
	runners   [][]*runner
}

func (r *results) add(question string, runners []*runner) {
	r.questions, r.runners = append(r.questions, question), append(r.runners, runners)
}

// find returns nil for a contender that skipped the question.
func (r *results) find(question int, name string) *runner {
	if at := slices.IndexFunc(r.runners[question], func(one *runner) bool { return one.name == name }); at >= 0 {
		return r.runners[question][at]
	}
	return nil
}

// print gives a row to each contender. cell also gets its question's first runner.
func (r *results) print(title string, cell func(one, first *runner) string) {
	if r.runners == nil {
		return
	}
	var rows [][]string
	for _, contender := range r.runners[0] {
		cells := []string{contender.name}
		for q := range r.questions {
			text := ""
			if one := r.find(q, contender.name); one != nil {
				text = cell(one, r.runners[q][0])
			}
			cells = append(cells, text)
		}
		rows = append(rows, cells)
	}
	printTable(title, append([]string{""}, r.questions...), rows)
}

func (r *results) printTimes(title string) {
	r.print(title+": median ms (p99)", func(one, _ *runner) string {
		return fmt.Sprintf("%s (%s)", milliseconds(one.times.median()), milliseconds(one.times.quantile(0.99)))
	})
	r.print(title+": median over the first row's", func(one, first *runner) string { return figure(one.over(first)) })
}
