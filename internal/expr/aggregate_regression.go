package expr

import (
	"math"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Moments is the running state of an aggregate that IsRegression. The zero Moments stands
// for no rows.
//
// Every step is done in PostgreSQL's order, which decides the last digits. The conversions
// to float64 keep the compiler from fusing a product with a sum.
type Moments struct {
	n, sumX, sumY float64
	// xx, yy and xy are the sums of the products of the deviations from the means.
	xx, yy, xy float64
}

// regressions holds each aggregate's result over at least one row, and whether it has one.
var regressions = map[string]func(m *Moments) (float64, bool){
	"regr_count":     nil,
	"regr_avgx":      func(m *Moments) (float64, bool) { return m.sumX / m.n, true },
	"regr_avgy":      func(m *Moments) (float64, bool) { return m.sumY / m.n, true },
	"regr_sxx":       func(m *Moments) (float64, bool) { return m.xx, true },
	"regr_syy":       func(m *Moments) (float64, bool) { return m.yy, true },
	"regr_sxy":       func(m *Moments) (float64, bool) { return m.xy, true },
	"covar_pop":      func(m *Moments) (float64, bool) { return m.xy / m.n, true },
	"covar_samp":     func(m *Moments) (float64, bool) { return m.xy / (m.n - 1), m.n > 1 },
	"corr":           func(m *Moments) (float64, bool) { return m.xy / math.Sqrt(m.xx*m.yy), m.xx != 0 && m.yy != 0 },
	"regr_slope":     func(m *Moments) (float64, bool) { return m.xy / m.xx, m.xx != 0 },
	"regr_intercept": func(m *Moments) (float64, bool) { return (m.sumY - m.sumX*m.xy/m.xx) / m.n, m.xx != 0 },
	"regr_r2": func(m *Moments) (float64, bool) {
		if m.yy == 0 {
			return 1, m.xx != 0
		}
		return m.xy * m.xy / (m.xx * m.yy), m.xx != 0
	},
}

// IsRegression reports whether a is a statistic of pairs (y, x), such as corr.
func (a Aggregate) IsRegression() bool {
	_, ok := regressions[a.Name]
	return ok
}

// Add takes in one pair.
func (m *Moments) Add(y, x float64) error { return m.Merge(&Moments{n: 1, sumX: x, sumY: y}) }

// Merge takes in the rows of q.
func (m *Moments) Merge(q *Moments) error {
	old := *m
	m.n, m.sumX, m.sumY = m.n+q.n, m.sumX+q.sumX, m.sumY+q.sumY
	switch {
	case q.n == 0:
		return nil
	case old.n == 0:
		m.xx, m.yy, m.xy = q.xx, q.yy, q.xy
		if kernel.IsInf(q.sumX) || math.IsNaN(q.sumX) {
			m.xx, m.xy = math.NaN(), math.NaN()
		}
		if kernel.IsInf(q.sumY) || math.IsNaN(q.sumY) {
			m.yy, m.xy = math.NaN(), math.NaN()
		}
		return nil
	case q.n == 1:
		dx, dy, scale := float64(q.sumX*m.n)-m.sumX, float64(q.sumY*m.n)-m.sumY, 1/(m.n*old.n)
		m.xx, m.yy, m.xy = m.xx+float64(dx*dx*scale), m.yy+float64(dy*dy*scale), m.xy+float64(dx*dy*scale)
	default:
		dx, dy, weight := old.sumX/old.n-q.sumX/q.n, old.sumY/old.n-q.sumY/q.n, old.n*q.n/m.n
		m.xx, m.yy, m.xy = m.xx+q.xx+float64(dx*dx*weight), m.yy+q.yy+float64(dy*dy*weight), m.xy+q.xy+float64(dx*dy*weight)
	}
	return m.checkInfinities(&old, q)
}

// checkInfinities fails if merging the finite parts p and q has made m infinite. Where a part
// was infinite already, the deviations are NaN.
func (m *Moments) checkInfinities(p, q *Moments) error {
	inf := kernel.IsInf
	finiteX, finiteY := !inf(p.sumX) && !inf(q.sumX), !inf(p.sumY) && !inf(q.sumY)
	if finiteX && (inf(m.sumX) || inf(m.xx)) || finiteY && (inf(m.sumY) || inf(m.yy)) || finiteX && finiteY && inf(m.xy) {
		return kernel.ErrOverflow
	}
	for _, sum := range [...]*float64{&m.xx, &m.yy, &m.xy} {
		if inf(*sum) {
			*sum = math.NaN()
		}
	}
	return nil
}

// Statistic is a's result over the rows of m. a must be a regression, but not regr_count.
func (a Aggregate) Statistic(m *Moments) value.Value {
	if f, ok := regressions[a.Name](m); ok && m.n > 0 {
		return value.OfFloat(f)
	}
	return value.Value{}
}
