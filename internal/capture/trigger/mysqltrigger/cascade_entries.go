package mysqltrigger

import (
	"strings"

	"github.com/mediator/mediator/internal/capture/trigger"
)

// These are the letters that the triggers of ancestors add to those of the log. The entries of one
// token are written by one statement, so no batch splits them.
const (
	// proposed comes before a token, a colon and the images of a D or a U.
	proposed = 'P'
	// confirmed comes before a token.
	confirmed = 'C'
)

func isOfCascade(entry string) bool {
	return len(entry) > trigger.TagLength+1 && (entry[trigger.TagLength] == proposed || entry[trigger.TagLength] == confirmed)
}

// settle turns confirmed proposals into plain entries, and drops the others. A
// cascade may reach a row in several ways, and still changes it once.
func settle(entries []string) []string {
	const head = trigger.TagLength + 1
	type row struct{ tag, token, old string }
	var proposals []string
	settled, tokens := make([]string, 0, len(entries)), map[row]bool{}
	for _, entry := range entries {
		switch {
		case len(entry) > head && entry[head-1] == proposed:
			proposals = append(proposals, entry)
		case len(entry) > head && entry[head-1] == confirmed:
			tokens[row{tag: entry[:head-1], token: entry[head:]}] = true
		default:
			settled = append(settled, entry)
		}
	}
	var rows []row
	outcomes := map[row]string{}
	for _, entry := range proposals {
		token, images, _ := strings.Cut(entry[head:], ":")
		r := row{tag: entry[:head-1], token: token}
		if !tokens[r] {
			continue
		}
		var outcome string
		r.old, outcome, _ = strings.Cut(images, ";")
		if earlier, seen := outcomes[r]; seen {
			outcome = combine(r.old, earlier, outcome)
		} else {
			rows = append(rows, r)
		}
		outcomes[r] = outcome
	}
	for _, r := range rows {
		if outcome := outcomes[r]; outcome == "" {
			settled = append(settled, r.tag+"D"+r.old)
		} else {
			settled = append(settled, r.tag+"U"+r.old+";"+outcome)
		}
	}
	return settled
}

// combine applies two outcomes to an image. An empty outcome is a delete.
func combine(old, a, b string) string {
	if a == "" || b == "" {
		return ""
	}
	before, fields, others := strings.Split(old, ","), strings.Split(a, ","), strings.Split(b, ",")
	for i := range min(len(before), len(fields), len(others)) {
		if others[i] != before[i] {
			fields[i] = others[i]
		}
	}
	return strings.Join(fields, ",")
}
