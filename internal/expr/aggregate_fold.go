package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// Partial is the running state of an aggregate that Folds. The zero Partial stands for no
// rows.
type Partial struct {
	count          int64
	total, squares value.Value
}

var bitAggregates = map[string]func(x, y uint64) uint64{
	"bit_and": func(x, y uint64) uint64 { return x & y },
	"bit_or":  func(x, y uint64) uint64 { return x | y },
	"bit_xor": func(x, y uint64) uint64 { return x ^ y },
}

// IsBitwise reports whether a is bit_and, bit_or or bit_xor.
func (a Aggregate) IsBitwise() bool { return bitAggregates[a.Name] != nil }

// IsVariance reports whether a is a variance or its root, a standard deviation.
func (a Aggregate) IsVariance() bool {
	return strings.HasPrefix(a.Name, "var_") || strings.HasPrefix(a.Name, "stddev_")
}

// Folds reports whether a is computed one value at a time by Add, Merge and Finish.
// Package exec has loops of its own for the other aggregates.
func (a Aggregate) Folds() bool {
	return a.IsVariance() || a.IsBitwise() || a.Type.Kind == value.Interval && (a.Name == "sum" || a.Name == "avg")
}

// Add takes a value that is not NULL into p.
func (a Aggregate) Add(p *Partial, v value.Value) (err error) {
	one := Partial{count: 1, total: v}
	switch {
	case !a.IsVariance():
	case v.Kind != value.Float:
		one.total.Kind = value.Decimal
		if one.squares, err = kernel.CalculateDecimals(kernel.Times, one.total, one.total); err != nil {
			return err
		}
	case kernel.IsInf(v.Float) || math.IsNaN(v.Float):
		one.squares.Float = math.NaN()
	}
	return a.Merge(p, &one)
}

// Merge takes the rows of q into p.
func (a Aggregate) Merge(p, q *Partial) (err error) {
	switch kind := p.total.Kind; {
	case q.count == 0:
	case p.count == 0:
		p.total, p.squares = q.total, q.squares
	case kind == value.Interval:
		p.total, err = kernel.AddSpan(p.total, q.total.Span, 1)
	case kind == value.Float && a.MySQL:
		p.mergeMeans(q)
	case kind == value.Float:
		err = p.mergeSums(q)
	case a.IsVariance():
		if p.total, err = kernel.CalculateDecimals(kernel.Plus, p.total, q.total); err == nil {
			p.squares, err = kernel.CalculateDecimals(kernel.Plus, p.squares, q.squares)
		}
	case a.MySQL:
		p.total = value.OfUnsigned(bitAggregates[a.Name](kernel.BitsOf(p.total), kernel.BitsOf(q.total)))
	default:
		p.total.Int = int64(bitAggregates[a.Name](kernel.BitsOf(p.total), kernel.BitsOf(q.total)))
	}
	p.count += q.count
	return err
}

// mergeSums is the Youngs-Cramer step that PostgreSQL uses. Here total is the sum, and
// squares is the sum of squared deviations. The conversions to float64 keep the compiler
// from fusing a product with a sum, which would round differently.
func (p *Partial) mergeSums(q *Partial) error {
	pn, qn := float64(p.count), float64(q.count)
	n, sum := pn+qn, p.total.Float+q.total.Float
	var spread float64
	if q.count == 1 {
		d := float64(q.total.Float*n) - sum
		spread = d * d / (n * pn)
	} else {
		d := p.total.Float/pn - q.total.Float/qn
		spread = pn * qn * d * d / n
	}
	squares := p.squares.Float + q.squares.Float + spread
	if (kernel.IsInf(sum) || kernel.IsInf(squares)) && !kernel.IsInf(p.total.Float) && !kernel.IsInf(q.total.Float) {
		return kernel.ErrOverflow
	}
	p.total.Float, p.squares.Float = sum, squares
	return nil
}

// mergeMeans is MariaDB's Welford step, in which total is the mean.
func (p *Partial) mergeMeans(q *Partial) {
	qn, d := float64(q.count), q.total.Float-p.total.Float
	p.total.Float += d * qn / (float64(p.count) + qn)
	p.squares.Float += q.squares.Float + float64(d*qn*(q.total.Float-p.total.Float))
}

// Finish is a's result over the rows of p.
func (a Aggregate) Finish(p *Partial) (value.Value, error) {
	switch {
	case p.count == 0:
		return a.Empty(), nil
	case a.Name == "avg":
		return Average(a, p.total, p.count)
	case !a.IsVariance():
		return p.total, nil
	}
	root := strings.HasPrefix(a.Name, "stddev_")
	freedom := p.count
	if strings.HasSuffix(a.Name, "_samp") {
		freedom--
	}
	switch {
	case freedom == 0:
		return value.Value{}, nil
	case p.total.Kind == value.Decimal:
		return p.exactVariance(freedom, root)
	}
	spread := p.squares.Float / float64(freedom)
	if root {
		spread = math.Sqrt(spread)
	}
	return roundAsShown(spread, a.Type.Scale), nil
}

// exactVariance is a variance or its root, at the scale that PostgreSQL chooses.
func (p *Partial) exactVariance(freedom int64, root bool) (value.Value, error) {
	if !kernel.IsFinite(p.total) {
		return kernel.DecimalNaN, nil
	}
	n := value.OfDecimal(p.count, 0)
	scaled, err1 := kernel.CalculateDecimals(kernel.Times, n, p.squares)
	squared, err2 := kernel.CalculateDecimals(kernel.Times, p.total, p.total)
	divisor, err3 := kernel.CalculateDecimals(kernel.Times, n, value.OfDecimal(freedom, 0))
	if err := cmp.Or(err1, err2, err3); err != nil {
		return value.Value{}, err
	}
	dividend, err := kernel.CalculateDecimals(kernel.Minus, scaled, squared)
	if err != nil || kernel.SignOf(dividend) <= 0 {
		return value.OfDecimal(0, 0), err
	}
	variance, err := kernel.DivideDecimals(dividend, divisor)
	if err != nil || !root {
		return variance, err
	}
	// The whole root at one more digit decides the rounding exactly.
	scale := variance.DecimalScale()
	deviation := &apd.Decimal{Exponent: -scale - 1}
	deviation.Coeff.Sqrt(new(apd.BigInt).Mul(&variance.Decimal().Coeff, value.BigPowerOfTen(scale+2)))
	return kernel.Rescale(value.OfBig(deviation), scale, kernel.HalfAway), nil
}

// roundAsShown rounds f as MariaDB shows a double that has so many decimals. A count of 0
// keeps all of them.
func roundAsShown(f float64, decimals int32) value.Value {
	if decimals > 0 && decimals <= kernel.MySQLMaxScale {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', int(decimals), 64), 64) // FormatFloat's text always parses.
	}
	return value.OfFloat(f)
}
