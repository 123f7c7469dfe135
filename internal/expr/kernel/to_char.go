package kernel

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var templateFunctions = map[string]Function{
	"to_char":      {PatternArg: 2, Run: timeToChar},
	"to_timestamp": {PatternArg: 2, Run: toTimestamp},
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
		case strings.EqualFold(m[1], "TM") || p.ordinal == "SP" || !isNumber && !isWord && otherFields[p.field] == nil && (p.field != "" || p.trimmed):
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
		"IDDD": {3, func(t time.Time) int { _, week := t.ISOWeek(); return 7*week - 6 + sinceMonday(t) }},
		"J": {0, func(t time.Time) int {
			days, _ := value.SplitDays(t.UnixMicro() - value.MinTimestamp)
			return int(days)
		}},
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

// otherFields write what neither a number nor a layout gives.
var otherFields = map[string]func(p templatePart, t time.Time) string{
	"AD": eraField, "BC": eraField, "A.D.": eraField, "B.C.": eraField,
	"A.M.": dottedMeridiem, "P.M.": dottedMeridiem,
	"FX": func(templatePart, time.Time) string { return "" },
	"CC": func(p templatePart, t time.Time) string { return p.signedNumber(timeUnits["century"].ofDate(t), 2) },
	"Y,YYY": func(p templatePart, t time.Time) string {
		year := yearOfEra(t.Year())
		p.trimmed = false
		return strconv.Itoa(year/1000) + "," + p.number(year%1000, 3)
	},
	"RM": func(p templatePart, t time.Time) string {
		return p.inItsCase(fmt.Sprintf("%-*s", 4*OneIf(!p.trimmed), Roman(int(t.Month()))))
	},
}

func eraField(p templatePart, t time.Time) string {
	era := "A.D."
	if t.Year() <= 0 {
		era = "B.C."
	}
	if !strings.Contains(p.field, ".") {
		era = strings.ReplaceAll(era, ".", "")
	}
	return p.inItsCase(era)
}

func dottedMeridiem(p templatePart, t time.Time) string {
	return p.inItsCase(t.Format("PM")[:1] + ".M.")
}

// Roman writes a number from 1 to 3999 in Roman numerals.
func Roman(n int) string {
	var out string
	for place := 0; n > 0; place, n = place+2, n/10 {
		letters := "IVXLCDM??"[place:]
		digit := [...]string{"", "1", "11", "111", "15", "5", "51", "511", "5111", "1X"}[n%10]
		out = strings.NewReplacer("1", letters[:1], "5", letters[1:2], "X", letters[2:3]).Replace(digit) + out
	}
	return out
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
	t := time.UnixMicro(v.Int + offset).UTC()
	for _, p := range parts {
		switch number, isNumber := numberFields[p.field]; {
		case p.field == "":
			out.WriteString(p.written)
		case v.Kind == value.Interval:
			text, ok := p.ofSpan(v.Span)
			if !ok {
				return value.Value{}, Unsupportedf("%s in to_char of an interval is not supported", p.written)
			}
			out.WriteString(text)
		case otherFields[p.field] != nil:
			out.WriteString(otherFields[p.field](p, t))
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

// ofSpan writes a field of an interval, if that has it. Each field has its own sign.
func (p templatePart) ofSpan(s value.Span) (string, bool) {
	hours, years := int(s.Micros/value.Hour), int(s.Months/12)
	switch width := numberFields[p.field].width; p.field {
	case "YYYY":
		return p.signedNumber(years, width), true
	case "YYY", "YY", "Y":
		return p.number(years%int(math.Pow10(width)), width+OneIf(years < 0 && width > 1)), true
	case "MM":
		return p.signedNumber(int(s.Months%12), width), true
	case "DDD":
		return p.number(30*int(s.Months)+int(s.Days), width), true
	case "DD":
		return p.number(int(s.Days), width), true
	case "HH24":
		return p.signedNumber(hours, width), true
	case "HH", "HH12":
		return p.number(cmp.Or(hours%12, 12), width+OneIf(hours < 0)), true
	case "MI":
		return p.signedNumber(int(s.Micros/value.Minute%60), width), true
	case "SS":
		return p.signedNumber(int(s.Micros/value.Second%60), width), true
	case "SSSS", "SSSSS":
		return p.number(int(s.Micros/value.Second), width), true
	case "AM", "PM":
		return p.word(time.Time{}.Add(time.Duration(max(hours%24, 0)) * time.Hour)), true
	default:
		return p.number(int(s.Micros%value.Second)/int(math.Pow10(6-width)), width), p.isFraction()
	}
}

// signedNumber is number, with a place more for a minus sign.
func (p templatePart) signedNumber(n, width int) string { return p.number(n, width+OneIf(n < 0)) }

func (p templatePart) number(n, width int) string {
	if p.trimmed && !p.isFraction() {
		width = 0
	}
	digits := fmt.Sprintf("%0*d", width, n)
	switch p.ordinal {
	case "th":
		return digits + OrdinalSuffix(n)
	case "TH":
		return digits + strings.ToUpper(OrdinalSuffix(n))
	}
	return digits
}

// OrdinalSuffix is the st of 1st, and the like.
func OrdinalSuffix(n int) string {
	n = max(n, -n)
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
	return p.inItsCase(word)
}

// inItsCase gives word the case in which the field is written.
func (p templatePart) inItsCase(word string) string {
	switch p.written {
	case p.field:
		return strings.ToUpper(word)
	case strings.ToLower(p.field):
		return strings.ToLower(word)
	}
	return word
}
