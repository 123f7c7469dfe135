package kernel

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var templateFunctions = map[string]Function{
	"to_char":        {PatternArg: 2, Run: timeToChar},
	"to_timestamp":   {PatternArg: 2, Run: toTimestamp},
	"number_to_char": {PatternArg: 2, Run: numberToChar},
}

// templatePart is a field of a template such as 'YYYY-MM-DD', or one character.
type templatePart struct {
	// field is in upper case, and empty for a character.
	field   string
	written string
	quoted  bool
	// trimmed is the prefix FM, and ordinal the suffix TH or th.
	trimmed bool
	ordinal string
}

// templateFields lists the fields of a template, including those that we lack. Where one
// starts as another does, the longer comes first.
const templateFields = `A\.D\.|A\.M\.|AD|AM|B\.C\.|BC|CC|DAY|DDD|DD|DY|D|FF[1-6]|FX|HH24|HH12|HH|IDDD|ID|IW|IYYY|IYY|IY|I|J|` +
	`MI|MM|MONTH|MON|MS|OF|P\.M\.|PM|Q|RM|SSSSS|SSSS|SS|TZH|TZM|TZ|US|WW|W|Y,YYY|YYYY|YYY|YY|Y`

var templateToken = regexp.MustCompile(`(?s)(FM|fm|TM|tm)?(?:(Day|Dy|Month|Mon|` + templateFields + `|` + strings.ToLower(templateFields) +
	`)(TH|th|SP)?|"((?:[^"\\]|\\.?)*)"?|\\(")|(.))`)

var templates = Memo[string, []templatePart]{Make: func(text string) ([]templatePart, error) {
	var parts []templatePart
	for _, m := range templateToken.FindAllStringSubmatch(text, -1) {
		p := templatePart{field: strings.ToUpper(m[2]), written: m[2] + m[5] + m[6], trimmed: m[1] != "", ordinal: m[3]}
		_, isNumber := numberFields[p.field]
		switch _, isWord := wordFields[p.field]; {
		case strings.EqualFold(m[1], "TM") || p.ordinal == "SP" || !isNumber && !isWord && (p.field != "" || p.trimmed):
			return nil, Unsupportedf("%s in a template for dates is not supported", m[0])
		case p.written != "":
			parts = append(parts, p)
		}
		for quoted := []rune(m[4]); len(quoted) > 0; quoted = quoted[1:] {
			if quoted[0] == '\\' && len(quoted) > 1 {
				quoted = quoted[1:]
			}
			parts = append(parts, templatePart{written: string(quoted[0]), quoted: true})
		}
	}
	return parts, nil
}}

type numberField struct {
	width int
	of    func(t time.Time) int
}

func yearOfEra(year int) int { return max(year, 1-year) }

func isoYear(t time.Time) int { year, _ := t.ISOWeek(); return yearOfEra(year) }

var numberFields = func() map[string]numberField {
	hour12 := numberField{2, func(t time.Time) int { return (t.Hour()+11)%12 + 1 }}
	seconds := numberField{0, func(t time.Time) int { return t.Hour()*3600 + t.Minute()*60 + t.Second() }}
	fields := map[string]numberField{
		"HH24": {2, time.Time.Hour}, "HH12": hour12, "HH": hour12, "MI": {2, time.Time.Minute}, "SS": {2, time.Time.Second},
		"SSSS": seconds, "SSSSS": seconds, "MM": {2, timeUnits["month"].ofDate}, "Q": {1, timeUnits["quarter"].ofDate},
		"DD": {2, time.Time.Day}, "DDD": {3, time.Time.YearDay}, "ID": {1, timeUnits["isodow"].ofDate}, "IW": {2, timeUnits["week"].ofDate},
		"D":    {1, func(t time.Time) int { return int(t.Weekday()) + 1 }},
		"W":    {1, func(t time.Time) int { return (t.Day() + 6) / 7 }},
		"WW":   {2, func(t time.Time) int { return (t.YearDay() + 6) / 7 }},
		"YYYY": {4, func(t time.Time) int { return yearOfEra(t.Year()) }},
		"IYYY": {4, isoYear},
	}
	for n, power := 1, 10; n <= 6; n, power = n+1, power*10 {
		fields["FF"+strconv.Itoa(n)] = numberField{n, func(t time.Time) int { return t.Nanosecond() / (1e9 / power) }}
		if n < 4 {
			fields["YYY"[:n]] = numberField{n, func(t time.Time) int { return yearOfEra(t.Year()) % power }}
			fields["IYY"[:n]] = numberField{n, func(t time.Time) int { return isoYear(t) % power }}
		}
	}
	fields["MS"], fields["US"] = fields["FF3"], fields["FF6"]
	return fields
}()

// wordFields are Go's layouts. They take the case in which the field is written.
var wordFields = map[string]string{
	"MONTH": "January", "MON": "Jan", "DAY": "Monday", "DY": "Mon", "AM": "PM", "PM": "PM",
	"TZ": "MST", "OF": "-07", "TZH": "-07", "TZM": "00",
}

func (p templatePart) isFraction() bool {
	return p.field == "MS" || p.field == "US" || strings.HasPrefix(p.field, "FF")
}

func timeToChar(c *Call) (value.Value, error) {
	v := c.Args[0]
	parts, err := templates.Get(c.Str(1))
	if err != nil || v.IsInfinite() || c.Str(1) == "" {
		return value.Value{}, err
	}
	var out strings.Builder
	var abbreviation string
	var offset int64
	if v.Kind == value.TimestampTZ {
		z, err := c.Env.TimeZone()
		if err != nil {
			return value.Value{}, err
		}
		abbreviation, offset = z.At(v.Int)
	}
	t := time.UnixMicro(v.Int + offset + v.Span.Micros).UTC()
	for _, p := range parts {
		switch number, isNumber := numberFields[p.field]; {
		case p.field == "":
			out.WriteString(p.written)
		case v.Kind == value.Interval && (v.Span.Micros < 0 || v.Span.Days < 0 || !p.isFraction() && !spanFields[p.field]):
			return value.Value{}, Unsupportedf("%s in to_char of the interval %s is not supported", p.written, v)
		case v.Kind == value.Interval && p.field == "HH24":
			out.WriteString(p.number(int(v.Span.Micros/value.Hour), 2))
		case v.Kind == value.Interval && p.field == "DD":
			out.WriteString(p.number(int(v.Span.Days), 2))
		case isNumber:
			out.WriteString(p.number(number.of(t), number.width))
		case p.field == "OF" || strings.HasPrefix(p.field, "TZ"):
			out.WriteString(p.ofZone(abbreviation, offset))
		default:
			out.WriteString(p.word(t))
		}
	}
	return value.OfText(out.String()), nil
}

var spanFields = map[string]bool{"DD": true, "HH24": true, "HH12": true, "HH": true, "MI": true, "SS": true, "AM": true, "PM": true}

func (p templatePart) number(n, width int) string {
	if p.trimmed && !p.isFraction() {
		width = 0
	}
	digits := fmt.Sprintf("%0*d", width, n)
	switch p.ordinal {
	case "th":
		return digits + ordinalSuffix(n)
	case "TH":
		return digits + strings.ToUpper(ordinalSuffix(n))
	}
	return digits
}

func ordinalSuffix(n int) string {
	if n%10 > 3 || n/10%10 == 1 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[n%10]
}

func (p templatePart) ofZone(abbreviation string, offset int64) string {
	text := zone.OffsetText(offset, false)
	hours, minutes := text[:3], text[4:6]
	switch {
	case p.written == "tz":
		return strings.ToLower(abbreviation)
	case p.field == "TZ":
		return abbreviation
	case p.field == "TZH":
		return hours
	case p.field == "TZM":
		return minutes
	case p.trimmed:
		hours = hours[:1] + strings.TrimPrefix(hours[1:], "0")
	}
	if offset%value.Hour == 0 {
		return hours
	}
	return hours + ":" + minutes
}

func (p templatePart) word(t time.Time) string {
	word := t.Format(wordFields[p.field])
	if !p.trimmed && (p.field == "MONTH" || p.field == "DAY") {
		word = fmt.Sprintf("%-9s", word)
	}
	switch p.written {
	case p.field:
		return strings.ToUpper(word)
	case strings.ToLower(p.field):
		return strings.ToLower(word)
	}
	return word
}

// numberTemplate has FM, a prefix, whole digits, a point, decimals and a suffix.
var numberTemplate = regexp.MustCompile(`^(FM|fm)?(\$?)([90](?:[90,G]*[90])?)(?:([.D])([90]+))?( ?%?)$`)

func numberToChar(c *Call) (value.Value, error) {
	m := numberTemplate.FindStringSubmatch(c.Str(1))
	if m == nil {
		return value.Value{}, Unsupportedf("the template %.80q for a number is not supported", c.Str(1))
	}
	trimmed, wholePlaces, decimalPlaces := m[1] != "", m[3], m[5]
	text, err := fixedPoint(c.Args[0], c.Site.ArgType(0), len(decimalPlaces))
	if err != nil {
		return value.Value{}, err
	}
	text, negative := strings.CutPrefix(text, "-")
	whole, decimals, _ := strings.Cut(text, ".")
	places := strings.NewReplacer(",", "", "G", "").Replace(wholePlaces)
	if len(whole) > len(places) {
		whole, decimals = strings.Repeat("#", len(places)), strings.Repeat("#", len(decimals))
	}
	if needed := strings.LastIndexByte(decimalPlaces, '0') + 1; trimmed {
		decimals = decimals[:needed] + strings.TrimRight(decimals[needed:], "0")
	}
	if zeros := strings.IndexByte(places, '0'); zeros >= 0 {
		whole = strings.Repeat("0", max(len(places)-zeros-len(whole), 0)) + whole
	} else if whole == "0" && decimals != "" {
		whole = ""
	}
	text = strings.Repeat("-", OneIf(negative)) + groupedAs(wholePlaces, whole)
	if !trimmed {
		text = fmt.Sprintf("%*s", len(wholePlaces)+1, text)
	}
	return value.OfText(m[2] + text + strings.Repeat(".", len(m[4])) + decimals + m[6]), nil
}

// groupedAs puts commas among digits where places has them, counting from the right.
func groupedAs(places, digits string) string {
	var out string
	for i := len(places) - 1; digits != ""; i-- {
		if places[i] == ',' || places[i] == 'G' {
			out = "," + out
		} else {
			digits, out = digits[:len(digits)-1], digits[len(digits)-1:]+out
		}
	}
	return out
}

// fixedPoint writes a number with so many decimals. It refuses a float that is not good
// for that many digits, which PostgreSQL would cut short.
func fixedPoint(v value.Value, t value.Type, decimals int) (string, error) {
	switch {
	case v.Kind == value.Int:
		return fixedPoint(value.OfDecimal(v.Int, 0), t, decimals)
	case v.Kind == value.Decimal && IsFinite(v):
		return Rescale(v, int32(decimals), HalfAway).String(), nil
	case v.Kind == value.Float && v.Float-v.Float == 0 && len(fmt.Sprintf("%.0f", max(v.Float, -v.Float)))+decimals <= floatDigits(t):
		return strconv.FormatFloat(v.Float, 'f', decimals, 64), nil
	}
	return "", Unsupportedf("to_char of the %s %s with %d decimals is not supported", t, v, decimals)
}
