package datetext

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/value"
	"github.com/mediator/mediator/internal/zone"
)

var (
	// joinedDate has three parts with the same separator, and perhaps a T and a time.
	joinedDate = regexp.MustCompile(`^(?i)(\d{1,4}|[a-z]{3,9})([-/.])(\d\d?|[a-z]{3,9})([-/.])(\d{1,4})(?:t(\d\d?:.*))?$`)
	// clockWord may have AM, PM or a zone attached.
	clockWord  = regexp.MustCompile(`^(\d\d?:\d\d?(?::\d\d?(?:\.\d+)?)?)([A-Za-z]+|[+-].*)?$`)
	offsetWord = regexp.MustCompile(`^([+-]\d\d?)(?::(\d\d))?$|^([+-]\d\d)(\d\d)$`)
	regionWord = regexp.MustCompile(`^(?i)[a-z]+(/[a-z][\w+-]+){1,2}$`)
	numberWord = regexp.MustCompile(`^(\d\d?|\d{4})$`)
)

var relativeDays = map[string]int64{"yesterday": -value.Day, "today": 0, "tomorrow": value.Day}

var months, weekdays = func() (map[string]int, map[string]bool) {
	months := map[string]int{"sept": 9}
	for m := time.January; m <= time.December; m++ {
		name := strings.ToLower(m.String())
		months[name], months[name[:3]] = int(m), int(m)
	}
	weekdays := map[string]bool{"tues": true, "weds": true, "thur": true, "thurs": true}
	for d := time.Sunday; d <= time.Saturday; d++ {
		name := strings.ToLower(d.String())
		weekdays[name], weekdays[name[:3]] = true, true
	}
	return months, weekdays
}()

func (r *reader) word(word string) error {
	lower := strings.ToLower(word)
	switch day, relative := relativeDays[lower]; {
	case relative:
		r.Day, r.FromToday = day, true
		return r.note(relativeDay)
	case lower == "at" || lower == "on":
		return nil
	case lower == "am" || lower == "pm":
		return r.meridiem(lower == "pm")
	case lower == "ad" || lower == "bc":
		r.bc = lower == "bc"
		return r.note(era)
	case weekdays[lower]:
		return r.note(weekday)
	case months[lower] != 0 || numberWord.MatchString(word):
		return r.datePart(lower)
	}
	if m := clockWord.FindStringSubmatch(word); m != nil {
		return r.clock(m[1], m[2])
	}
	// The server takes such a date only at the start.
	if m := joinedDate.FindStringSubmatch(word); m != nil && m[2] == m[4] && r.words == 0 {
		return r.joinedDate(strings.ToLower(m[1]), strings.ToLower(m[3]), m[5], m[6])
	}
	return r.zone(word)
}

// datePart reads a month's name, a year of four digits, or a day.
func (r *reader) datePart(word string) error {
	switch n, err := strconv.Atoi(word); {
	case months[word] != 0:
		r.month, r.order = months[word], r.order+"m"
	case err != nil || len(word) == 3:
		return errSyntax
	case len(word) == 4:
		r.year, r.order = n, r.order+"y"
	default:
		r.day, r.order = n, r.order+"d"
	}
	return nil
}

func (r *reader) joinedDate(first, second, third, timeOfDay string) error {
	for _, word := range []string{first, second, third} {
		if err := r.datePart(word); err != nil {
			return err
		}
	}
	if r.order == "ydd" {
		r.order = "ymd"
		r.month, _ = strconv.Atoi(second) // datePart has read it.
	} else if timeOfDay != "" && strings.Contains(r.order, "m") {
		return errSyntax
	}
	if timeOfDay == "" {
		return nil
	}
	return r.word(timeOfDay)
}

func (r *reader) clock(digits, attached string) error {
	v, err := value.ParseTimeOfDay(digits)
	if err != nil || r.note(clock) != nil {
		return errSyntax
	}
	// A leap second would count as the next hour when AM or PM is applied.
	if strings.Contains(digits, "59:60") || strings.Contains(digits, "59:59.999999") && v.Int%value.Hour == 0 {
		return errSyntax
	}
	r.Clock = v.Int
	if attached == "" {
		return nil
	}
	return r.word(attached)
}

func (r *reader) meridiem(afternoon bool) error {
	if !r.has[clock] || r.Clock >= 13*value.Hour {
		return errSyntax
	}
	r.Clock %= 12 * value.Hour
	if afternoon {
		r.Clock += 12 * value.Hour
	}
	return r.note(meridiem)
}

func (r *reader) zone(word string) (err error) {
	dayIsKnown := r.FromToday || strings.Contains(r.order, "m") && strings.Contains(r.order, "d")
	if regionWord.MatchString(word) && dayIsKnown {
		r.has[region] = true
		r.Zone, err = zone.Named(word)
	} else {
		r.Zone = FixedZone(word)
	}
	if r.Zone == nil && r.has[clock] && word[0] >= 'A' {
		return ErrZone
	}
	if err != nil || r.Zone == nil {
		return errSyntax
	}
	return r.note(anyZone)
}

// FixedZone reads an abbreviation, or an offset east of UTC. It returns nil for other text.
func FixedZone(word string) *zone.Zone {
	m := offsetWord.FindStringSubmatch(word)
	if m == nil {
		return zone.Abbreviated(word)
	}
	z, _ := zone.Parse(strings.TrimSuffix(m[1]+m[3]+":"+m[2]+m[4], ":")) // It is nil if out of range.
	return z
}
