package zone

import (
	"testing"
	"time"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/value"
)

func micros(t *testing.T, text string) int64 {
	at, err := time.Parse(time.DateTime, text)
	if err != nil {
		t.Fatal(err)
	}
	return at.UnixMicro()
}

func TestSkippedAndRepeatedTimes(t *testing.T) {
	for _, c := range []struct {
		dialect    syntax.Dialect
		wall, want string
	}{
		{syntax.Postgres, "2022-03-13 02:30:00", "2022-03-13 07:30:00"},
		{syntax.Postgres, "2022-11-06 01:30:00", "2022-11-06 06:30:00"},
		{syntax.MySQL, "2022-03-13 02:30:00", "2022-03-13 07:00:00"},
		{syntax.MySQL, "2022-11-06 01:30:00", "2022-11-06 05:30:00"},
		{syntax.MySQL, "2022-11-06 02:00:00", "2022-11-06 07:00:00"},
	} {
		if got := OfSetting(c.dialect, "America/New_York").Instant(micros(t, c.wall)); got != micros(t, c.want) {
			t.Errorf("%s reads %s as %s, want %s", c.dialect, c.wall, time.UnixMicro(got).UTC(), c.want)
		}
	}
}

func TestAnOffsetCountsWestwardsOnlyInPostgres(t *testing.T) {
	const east = 5*value.Hour + 30*value.Minute
	option, err := Parse("+05:30")
	if err != nil {
		t.Fatal(err)
	}
	if option.Offset(0) != east || OfSetting(syntax.MySQL, "+05:30").Offset(0) != east || OfSetting(syntax.Postgres, "+05:30").Offset(0) != -east {
		t.Error("+05:30 has the wrong sign")
	}
	if option.Postgres() != "<+05:30>-05:30" || option.MySQL() != "+05:30" {
		t.Errorf("the settings are %s and %s", option.Postgres(), option.MySQL())
	}
}

// FuzzOfSetting checks that a zone survives being sent to PostgreSQL and read back.
func FuzzOfSetting(f *testing.F) {
	for _, seed := range []string{"utc", "europe/paris", "-7", "+05:30", "INTERVAL '1:30'", "<+03>-3", "CET-1CEST,M3.5.0,M10.5.0/3", "../x", "SYSTEM", ""} {
		f.Add(seed, int64(1667712600_000000))
	}
	f.Fuzz(func(t *testing.T, text string, instant int64) {
		instant %= value.MinTimestamp
		for _, d := range []syntax.Dialect{syntax.Postgres, syntax.MySQL} {
			z := OfSetting(d, text)
			if z.Err() != nil {
				continue
			}
			if again := OfSetting(syntax.Postgres, z.Postgres()); !again.Same(z) || again.Offset(instant) != z.Offset(instant) {
				t.Errorf("%q comes back from %q as another zone: %v", text, z.Postgres(), again.Err())
			}
		}
	})
}
