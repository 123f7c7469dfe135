package kernel

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/value"
)

// FuzzZeroDate checks that zero dates keep their text, and sort among others as that does.
func FuzzZeroDate(f *testing.F) {
	f.Add("0000-00-00", uint16(1), uint8(0), uint8(0))
	f.Add("2020-03-00", uint16(2020), uint8(2), uint8(28))
	f.Add("2020-00-31", uint16(2020), uint8(1), uint8(0))
	f.Add("2020-0-0 00:00:00", uint16(2019), uint8(12), uint8(28))
	f.Fuzz(func(t *testing.T, text string, year uint16, month, day uint8) {
		v, err := ParseZeroDate(text, value.Date)
		if err != nil || !v.IsZeroDate() {
			return
		}
		shown := v.ZeroDateString()
		if again, _ := ParseZeroDate(shown, value.Date); again.Int != v.Int {
			t.Fatalf("%q is shown as %q, which is another date", text, shown)
		}
		otherText := fmt.Sprintf("%04d-%02d-%02d", year%10000, month%13, day%29)
		other, err := ParseZeroDate(otherText, value.Date)
		if other.IsNull() {
			other, err = value.Parse(value.DateType, otherText)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, want := cmp.Compare(v.Int, other.Int), strings.Compare(shown, otherText); got != want {
			t.Errorf("%s compares with %s as %d", shown, otherText, got)
		}
	})
}
