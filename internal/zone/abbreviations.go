package zone

import (
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// abbreviations has the common ones of PostgreSQL's set Default, by their minutes east of
// UTC. It leaves out those whose offset has changed over the years, such as MSK.
var abbreviations = byAbbreviation(map[int64]string{
	-600: "HST", -540: "AKST", -480: "PST AKDT", -420: "MST PDT", -360: "CST MDT", -300: "EST CDT COT PET",
	-240: "AST EDT", -210: "NST", -180: "ADT BRT", -150: "NDT", -120: "BRST",
	0: "Z ZULU UT UTC UCT GMT WET", 60: "BST CET MET MEZ WAT", 120: "CEST MEST MESZ EET IST SAST", 180: "EAT EEST IDT",
	300: "PKT", 420: "ICT", 480: "AWST HKT MYT PHT", 540: "JST KST", 570: "ACST", 600: "AEST", 630: "ACDT", 660: "AEDT",
	720: "NZST", 780: "NZDT",
})

func byAbbreviation(lists map[int64]string) map[string]*Zone {
	zones := map[string]*Zone{}
	for minutes, names := range lists {
		for name := range strings.FieldsSeq(names) {
			zones[name], _ = fixed(name, name, minutes*value.Minute) // None is too far from UTC.
		}
	}
	return zones
}

// Abbreviated returns the fixed zone that PostgreSQL means by an abbreviation such as EST,
// or nil. A session cannot be set to it.
func Abbreviated(name string) *Zone { return abbreviations[strings.ToUpper(name)] }
