package datetext

import (
	"testing"

	"github.com/mediator/mediator/internal/value"
)

// Where the strict reading and this one both accept a text, they must agree.
func FuzzRead(f *testing.F) {
	for _, text := range []string{"2024-01-05T10:00+02", "Fri, 5 Jan 2024 1:02 pm EST", "tomorrow 9:00 Europe/Paris", "1/2/2024", "1 month - 1 day", "1:30"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := ReadDate(text)
		if strict, strictErr := value.Parse(value.TimestampType, text); err == nil && strictErr == nil && strict.Int != m.Day+m.Clock {
			t.Errorf("%q is %s, and also %+v", text, strict, m)
		}
		if m, err := ReadTime(text); err == nil && (m.Clock < 0 || m.Clock > value.Day) {
			t.Errorf("%q is the time %d", text, m.Clock)
		}
		spelled, _ := WithUnits(text, []string{"minute", "second"})
		if v, err := ReadInterval(spelled); err == nil && v.Kind != value.Interval {
			t.Errorf("%q is the interval %v", text, v)
		}
	})
}
