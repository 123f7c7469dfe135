package nested

import (
	"slices"
	"testing"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// FuzzRanges checks that what we write for a range reads as the same range.
func FuzzRanges(f *testing.F) {
	for _, seed := range []string{`[1,3]`, ` empty `, `("1.50",)`, `{[1,2), empty,(,0]}`, `{}`, `[2024-01-01,infinity]`, `[1,"`, `{[1,2),}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"int4range", "numrange", "daterange", "tstzrange", "int8multirange"} {
			typ, _ := value.BuiltinNested(name)
			c := &kernel.Call{Env: &kernel.Env{}, Result: typ}
			ranges, err := ReadRanges(c.Env, text, typ)
			if err != nil {
				continue
			}
			written, err := ofRanges(c, ranges)
			if err != nil {
				t.Fatalf("%s %q: %v", name, text, err)
			}
			again, err := ReadRanges(c.Env, written.Str, typ)
			same := func(a, b Range) bool { return a.Lower.compare(b.Lower) == 0 && a.Upper.compare(b.Upper) == 0 }
			if err != nil || !slices.EqualFunc(ranges, again, same) {
				t.Errorf("%s %q is written as %q, which gives %v, %v", name, text, written.Str, again, err)
			}
		}
	})
}

// FuzzNetwork checks the same of an address.
func FuzzNetwork(f *testing.F) {
	for _, seed := range []string{"10.1/16", "224", "1.2.3.4.", "::1.2.3.4", "::ffff:1.2.3.0/120", "fe80::1%eth0", "1.2.3.4/33", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"inet", "cidr"} {
			typ, _ := value.BuiltinNested(name)
			p, err := parseNetwork(text, typ)
			if err != nil {
				continue
			}
			written := ofPrefix(&kernel.Call{Result: typ}, p).Str
			if again, err := parseNetwork(written, typ); err != nil || again != p {
				t.Errorf("%s %q is written as %q, which gives %v, %v", name, text, written, again, err)
			}
		}
	})
}
