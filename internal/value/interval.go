package value

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
)

// ErrInfiniteInterval is the refusal of PostgreSQL's interval 'infinity'.
var ErrInfiniteInterval = errors.New("infinity is not supported in a planned statement")

// IsInfinite reports whether s is how PostgreSQL stores an infinite interval.
func (s Span) IsInfinite() bool {
	return s == Span{Months: math.MaxInt32, Days: math.MaxInt32, Micros: math.MaxInt64} ||
		s == Span{Months: math.MinInt32, Days: math.MinInt32, Micros: math.MinInt64}
}

// length returns s in days and microseconds, with a month as 30 days and a day as 24
// hours.
func (s Span) length() (days, micros int64) {
	days, micros = SplitDays(s.Micros)
	return days + int64(s.Months)*30 + int64(s.Days), micros
}

func compareSpans(a, b Span) int {
	aDays, aMicros := a.length()
	bDays, bMicros := b.length()
	return cmp.Or(cmp.Compare(aDays, bDays), cmp.Compare(aMicros, bMicros))
}

var spanUnits = func() map[string]Span {
	units := map[string]Span{}
	for names, span := range map[string]Span{
		"us usec usecs microsecond microseconds": {Micros: 1},
		"ms msec msecs millisecond milliseconds": {Micros: 1000},
		"s sec secs second seconds":              {Micros: Second},
		"m min mins minute minutes":              {Micros: Minute},
		"h hr hrs hour hours":                    {Micros: Hour},
		"d day days":                             {Days: 1},
		"w week weeks":                           {Days: 7},
		"mon mons month months":                  {Months: 1},
		"y yr yrs year years":                    {Months: 12},
		"dec decs decade decades":                {Months: 120},
		"c cent century centuries":               {Months: 1200},
		"mil mils millennium millennia":          {Months: 12000},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = span
		}
	}
	return units
}()

// spanReader adds up the fields of an interval's text.
type spanReader struct {
	cursor
	months, days, micros int64
	seen                 map[Span]bool
	err                  error
}

func parseInterval(s string) (Value, error) {
	if strings.EqualFold(strings.TrimLeft(s, "+- "), "infinity") {
		return Value{}, ErrInfiniteInterval
	}
	r := spanReader{cursor: cursor{s}, seen: map[Span]bool{}}
	if r.take('P') {
		r.readISO()
	} else {
		r.readWords()
	}
	if len(r.seen) == 0 {
		r.fail(errSyntax)
	}
	span := Span{Months: int32(r.months), Days: int32(r.days), Micros: r.micros}
	if int64(span.Months) != r.months || int64(span.Days) != r.days {
		r.fail(errRange)
	}
	return Value{Kind: Interval, Span: span}, r.err
}

func (r *spanReader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *spanReader) readISO() {
	units := map[string]string{"Y": "year", "M": "month", "W": "week", "D": "day"}
	for r.rest != "" && r.err == nil {
		if r.take('T') {
			units = map[string]string{"H": "hour", "M": "minute", "S": "second"}
		}
		whole, fraction := r.quantity(cmp.Or(r.sign(), 1))
		letter := r.rest[:min(1, len(r.rest))]
		r.rest = r.rest[len(letter):]
		r.add(units[letter], whole, fraction)
	}
}

func (r *spanReader) readWords() {
	r.take('@')
	for r.skipSpaces(); r.rest != "" && r.err == nil; r.skipSpaces() {
		if strings.EqualFold(r.rest, "ago") {
			r.months, r.days, r.micros = -r.months, -r.days, -r.micros
			return
		}
		r.readField(cmp.Or(r.sign(), 1))
	}
}

func (r *spanReader) readField(sign int64) {
	if r.atClock() {
		micros, err := r.clock()
		r.fail(err)
		for _, unit := range []string{"h", "m", "s"} {
			r.add(unit, 0, 0)
		}
		r.add("us", sign*micros, 0)
		return
	}
	whole, fraction := r.quantity(sign)
	if fraction == 0 && r.take('-') {
		months, width := r.number()
		if width == 0 || months > 11 || r.rest != "" && !r.take(' ') {
			r.fail(errSyntax)
		}
		r.add("year", whole, 0)
		r.add("month", sign*months, 0)
		return
	}
	r.skipSpaces()
	unit := r.word()
	if unit == "" && r.rest == "" {
		unit = "second"
	} else if unit == "" && r.atClock() {
		unit = "day"
	}
	r.add(unit, whole, fraction)
}

func (r *spanReader) atClock() bool {
	ahead := r.cursor
	ahead.sign()
	return ahead.digits() != "" && ahead.take(':')
}

func (r *spanReader) quantity(sign int64) (whole int64, fraction float64) {
	digits, decimals := r.digits(), ""
	if r.take('.') {
		decimals = r.digits()
	}
	if digits == "" && decimals == "" {
		r.fail(errSyntax)
	}
	whole, err := strconv.ParseInt("0"+digits, 10, 64)
	r.fail(numberError(err))
	fraction, _ = strconv.ParseFloat("0."+decimals, 64) // Digits always parse.
	return sign * whole, float64(sign) * fraction
}

// add adds so many of the unit name. It spills a fraction into the smaller fields, as
// PostgreSQL does.
func (r *spanReader) add(name string, whole int64, fraction float64) {
	unit, ok := spanUnits[name]
	if !ok || r.seen[unit] {
		r.fail(errSyntax)
		return
	}
	r.seen[unit] = true
	r.addTo(&r.months, whole, int64(unit.Months))
	r.addTo(&r.days, whole, int64(unit.Days))
	r.addTo(&r.micros, whole, unit.Micros)
	if unit.Months > 1 {
		r.addTo(&r.months, int64(math.RoundToEven(fraction*float64(unit.Months))), 1)
		return
	}
	days, rest := math.Modf(fraction * float64(unit.Months*30+unit.Days))
	r.addTo(&r.days, int64(days), 1)
	micros, part := math.Modf(rest*Day + fraction*float64(unit.Micros))
	r.addTo(&r.micros, int64(micros+math.RoundToEven(part)), 1)
}

func (r *spanReader) addTo(total *int64, n, unit int64) {
	product := n * unit
	sum := *total + product
	if unit != 0 && product/unit != n || (sum < *total) != (product < 0) {
		r.fail(errRange)
	}
	*total = sum
}

func (s Span) String() string {
	var parts []string
	afterNegative := false
	add := func(n int64, text string) {
		if afterNegative && n > 0 {
			text = "+" + text
		}
		parts, afterNegative = append(parts, text), n < 0
	}
	for i, n := range [...]int32{s.Months / 12, s.Months % 12, s.Days} {
		if n == 0 {
			continue
		}
		text := strconv.Itoa(int(n)) + [...]string{" year", " mon", " day"}[i]
		if n != 1 {
			text += "s"
		}
		add(int64(n), text)
	}
	if s.Micros != 0 || parts == nil {
		add(s.Micros, clockString(s.Micros))
	}
	return strings.Join(parts, " ")
}
