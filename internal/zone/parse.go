package zone

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

// maxOffset bounds offsets. PostgreSQL reads no time with a greater one.
const maxOffset = 16*value.Hour - value.Second

var (
	isoOffset   = regexp.MustCompile(`^([+-])(\d\d?)(?::([0-5]?\d))?$`)
	hoursNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)$`)
	intervalOf  = regexp.MustCompile(`^(?i:interval) *'([^']*)'$`)

	errTooFar = errors.New("it is 16 hours or more from UTC")
)

// Parse reads the option timezone: a name, or an offset east of UTC.
func Parse(text string) (*Zone, error) {
	z, err := nameOrOffset(text)
	if err != nil {
		return nil, fmt.Errorf("timezone %.80q: %w; write a name such as Europe/Paris, or an offset such as +05:30", text, err)
	}
	return z, nil
}

// OfSetting reads the value of a server's TimeZone or time_zone.
func OfSetting(d syntax.Dialect, text string) *Zone {
	read := ofPostgres
	if d == syntax.MySQL {
		read = nameOrOffset
	}
	z, err := read(text)
	if err != nil {
		return Unknown(text, fmt.Errorf("the time zone %.80q is not supported: %w; name one such as Europe/Paris, in mediator.timezone or for the session", text, err))
	}
	return z.For(d)
}

func nameOrOffset(text string) (*Zone, error) {
	if m := isoOffset.FindStringSubmatch(text); m != nil {
		return ofOffset(clock(m[1], m[2], m[3], ""))
	}
	return Named(text)
}

// ofPostgres follows the server's order: an interval, a number of hours, a name,
// and last a POSIX rule, in which an offset counts westwards.
func ofPostgres(text string) (*Zone, error) {
	if m := intervalOf.FindStringSubmatch(text); m != nil {
		v, err := value.Parse(value.Type{Kind: value.Interval}, m[1])
		if err != nil || v.Span.Months != 0 || v.Span.Days != 0 {
			return nil, errors.New("it is not an interval of hours and minutes")
		}
		return ofOffset(v.Span.Micros / value.Second * value.Second)
	}
	if hoursNumber.MatchString(text) {
		hours, err := strconv.ParseFloat(text, 64)
		if err != nil || max(hours, -hours) > 24 {
			return nil, errTooFar
		}
		return ofOffset(int64(hours*3600) * value.Second)
	}
	z, err := Named(text)
	rule := strings.ToUpper(text)
	// These look like rules, but are zones with a history.
	if err == nil || slices.Contains([]string{"EST5EDT", "CST6CDT", "MST7MDT", "PST8PDT"}, rule) {
		return z, err
	}
	if m := posixFixed.FindStringSubmatch(rule); m != nil {
		return fixed(rule, strings.Trim(m[1], "<>"), -clock(m[2], m[3], m[4], m[5]))
	}
	if posixSeasonal.MatchString(rule) {
		return seasonal(rule)
	}
	return nil, err
}

const (
	posixName   = `(?:[A-Z]{3,}|<[A-Z0-9+-]{3,}>)`
	posixOffset = `[+-]?(?:0?\d|1[0-4])(?::[0-5]\d){0,2}`
	// Changes in January or December may fall into another year, where Go differs.
	posixChange = `,M(?:[2-9]|1[01])\.[1-5]\.[0-6](?:/(?:[01]?\d|2[0-4])(?::[0-5]\d){0,2})?`
)

var (
	posixFixed    = regexp.MustCompile(`^([A-Z]*|<[A-Z0-9:+-]*>)([+-]?)(\d\d?)(?::([0-5]?\d)(?::([0-5]?\d))?)?$`)
	posixSeasonal = regexp.MustCompile(`^` + posixName + posixOffset + posixName + `(?:` + posixOffset + `)?(?:` + posixChange + posixChange + `)?$`)
)

// clock adds up runs of at most two digits, of which the last may be empty.
func clock(sign, hours, minutes, seconds string) int64 {
	var total int64
	for _, digits := range []string{hours, minutes, seconds} {
		n, _ := strconv.ParseInt(cmp.Or(digits, "0"), 10, 64)
		total = total*60 + n
	}
	if sign == "-" {
		total = -total
	}
	return total * value.Second
}

// ofOffset is the zone that PostgreSQL makes of a number of hours.
func ofOffset(offset int64) (*Zone, error) {
	abbreviation := OffsetText(offset, true)
	z, err := fixed("<"+abbreviation+">"+OffsetText(-offset, true), abbreviation, offset)
	if err == nil {
		z.name = z.mysql
	}
	return z, err
}

func fixed(rule, abbreviation string, offset int64) (*Zone, error) {
	if offset > maxOffset || offset < -maxOffset {
		return nil, errTooFar
	}
	location := time.FixedZone(abbreviation, int(offset/value.Second))
	return &Zone{name: rule, location: location, fixed: true, postgres: rule, mysql: OffsetText(offset, false), dialect: syntax.Postgres}, nil
}

func seasonal(rule string) (*Zone, error) {
	location, err := time.LoadLocationFromTZData(rule, zoneFile(0, nil, rule))
	if err != nil {
		return nil, err
	}
	return &Zone{name: rule, location: location, periodic: true, postgres: rule, mysql: rule, dialect: syntax.Postgres}, nil
}
