package expr

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mediator/mediator/internal/expr/kernel"
)

const randomTemplateCount = 300

// scrambled makes a template, and text that mostly fits it. Each piece is a
// field, a colon, and what may stand for it, divided by bars.
func scrambled(r *rand.Rand, pieces []string) (template, text string) {
	separators := []string{"", "", " ", " ", "-", "-", "/", ":", "  ", ", ", " - ", "x"}
	for _, i := range r.Perm(len(pieces))[:1+r.IntN(5)] {
		field, readings, _ := strings.Cut(pieces[i], ":")
		choices, separator := strings.Split(readings, "|"), separators[r.IntN(len(separators))]
		template, text = template+field+separator, text+choices[r.IntN(len(choices))]
		if r.IntN(5) == 0 {
			separator = separators[r.IntN(len(separators))]
		}
		text += separator
	}
	return template, text
}

func (j judge) tryScrambled(t *testing.T, prefix, prefixText, pieces string, calls ...string) {
	r, answered := rand.New(rand.NewPCG(5, 6)), 0
	for range randomTemplateCount {
		template, text := scrambled(r, list(pieces))
		quoted := j.quoted(prefixText+text, prefix+template)
		for _, call := range calls {
			call = strings.NewReplacer("TEXT", quoted[0], "TEMPLATE", quoted[1]).Replace(call)
			ours, theirs := j.compute(t, parseExpr(t, j.dialect, call), nil, nil, false), j.ask(call)
			if answered += kernel.OneIf(ours.err == nil); !j.agree(ours, theirs, call) {
				t.Errorf("%s\n\tours   %s\n\ttheirs %s", call, ours, theirs)
			}
		}
	}
	if answered < randomTemplateCount*len(calls)/3 {
		t.Errorf("only %d calls have an answer", answered)
	}
}

// Without a year, PostgreSQL takes 31 November for 1 December. We refuse it.
func TestPostgresJudgesRandomTemplates(t *testing.T) {
	postgres(t, `^$`, `is not supported|invalid value for|out of range: .*11.*31|out of range: .*31.*11`).tryScrambled(t, "", "",
		`YYYY:2024|24|0|12345; yy:24|7|1999; MM:03|3|0|13; FMMM:3|11; Mon:mar|March; MONTH:may|Sep; DD:05|5|31|123; Dy:tue|x; HH24:17|0|24; HH:12|07|0; `+
			`MI:08|8|60; SS:09|59; MS:5|012|1234; US:5|000123; AM:pm|AM|p; TZH:+03|-3|03; TZM:30|5; "at":at|a|`,
		`to_timestamp(TEXT, TEMPLATE)`, `to_char(timestamptz '2024-03-05 17:08:09.012', TEMPLATE)`)
}

func TestMariaDBJudgesRandomTemplates(t *testing.T) {
	mariaDB(t).refusing(`value out of range|two hours`).tryScrambled(t, "%Y-%m-%d ", "2024-01-02 ",
		`%Y:2024|24|0|999; %y:24|7|1999; %m:03|3|13|+3; %b:mar|March|m; %M:may|Sep|ju; %d:05|5|32|-1; %D:5th|5; %a:tue|x|t; %W:Friday|fr; %H:17|0|24; %h:12|07|0; `+
			`%i:08|8|60; %s:09|59; %f:5|012|1234567; %p:pm|AM|p; %T:1:2:3|10:20|25:00:00; %r:1:2:3 pm|12:00:00AM|1:2:3`,
		`concat(str_to_date(TEXT, TEMPLATE))`)
}
