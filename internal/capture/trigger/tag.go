package trigger

import (
	"crypto/rand"
	"strings"
)

// A tag has two parts. A digest of the triggers' definition shows whether they are up to date. A
// random part keeps mended triggers from being taken for the ones that they replace.
const (
	tagDigestLength = 8
	// TagLength is the length of every Watch's Tag.
	TagLength = 16
)

// TriggerName names one of the triggers of a tag.
func TriggerName(tag, role string) string { return "_mediator_" + tag + "_" + role }

// ParseTriggerName undoes TriggerName.
func ParseTriggerName(name string) (tag, role string, ok bool) {
	rest, ours := strings.CutPrefix(name, "_mediator_")
	tag, role, ok = strings.Cut(rest, "_")
	return tag, role, ours && ok && len(tag) == TagLength
}

// randomName returns n random characters that are safe in any SQL name.
func randomName(n int) string { return strings.ToLower(rand.Text()[:n]) }
