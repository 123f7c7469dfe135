package driver

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decoded reads text that may have come from a file. A byte order mark is
// dropped, and says whether the rest is UTF-8 or UTF-16.
func decoded(text string) string {
	plain, _, _ := transform.String(unicode.BOMOverride(transform.Nop), text) // It replaces what it cannot decode.
	return plain
}
