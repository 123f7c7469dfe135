package numerals

import (
	"testing"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

type floatSite struct{}

func (floatSite) ArgType(int) value.Type { return value.Float8Type }
func (floatSite) ReadsMySQL8() bool      { return false }

// No template may make a kernel panic, or give another kind of value.
func FuzzTemplates(f *testing.F) {
	for _, template := range []string{"", "FM9G990D00PR", `S0.9 "a\"b"`, "99th", "RN", "MI.", "SG9PL"} {
		f.Add(template, "-1,234.5", -0.5)
	}
	f.Fuzz(func(t *testing.T, template, text string, number float64) {
		c := &kernel.Call{Site: floatSite{}, Args: []value.Value{value.OfFloat(number), value.OfText(template)}}
		if v, err := toChar(c); err == nil && v.Kind != value.Text {
			t.Errorf("to_char gave %v", v)
		}
		c.Args[0] = value.OfText(text)
		if v, err := toNumber(c); err == nil && v.Kind != value.Decimal && template != "" {
			t.Errorf("to_number gave %v", v)
		}
	})
}
