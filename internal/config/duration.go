package config

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var durationTerm = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-zµμ]+)[\s,]*`)

var durationUnits = map[time.Duration][]string{
	time.Nanosecond:    {"ns"},
	time.Microsecond:   {"us", "µs", "μs", "microsecond", "microseconds"},
	time.Millisecond:   {"ms", "msec", "millisecond", "milliseconds"},
	time.Second:        {"s", "sec", "secs", "second", "seconds"},
	time.Minute:        {"m", "min", "mins", "minute", "minutes"},
	time.Hour:          {"h", "hr", "hrs", "hour", "hours"},
	24 * time.Hour:     {"d", "day", "days"},
	7 * 24 * time.Hour: {"w", "week", "weeks"},
}

// ParseDuration reads a length of time as Go or SQL writes it: "0", "90s",
// "1h30m", "5 minutes".
func ParseDuration(text string) (time.Duration, error) {
	rest := normalized(text)
	if rest == "0" {
		return 0, nil
	}
	var total float64
	for first := true; first || rest != ""; first = false {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil || unitOf(term[2]) == 0 {
			return 0, fmt.Errorf("%q is not a length of time: write 0, or a number and a unit, such as '250ms' or '5 minutes'", text)
		}
		n, err := strconv.ParseFloat(term[1], 64)
		if total += n * float64(unitOf(term[2])); err != nil || total >= math.MaxInt64 {
			return 0, fmt.Errorf("%q is too long a time", text)
		}
		rest = rest[len(term[0]):]
	}
	return time.Duration(math.Round(total)), nil
}

// normalized is text in lower case, with every kind of space made an ordinary one.
func normalized(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

func unitOf(word string) time.Duration {
	for unit, names := range durationUnits {
		for _, name := range names {
			if name == word {
				return unit
			}
		}
	}
	return 0
}
