package wire

import "time"

// A link that passes from one holder to the next is a new connection to
// database/sql, which closes its statements and prepares them again. That would
// treble the round trips of a busy pool, so the link keeps them for a moment.

const (
	maxBequests = 32
	bequestAge  = time.Second
)

type bequest struct {
	stmt driverStmt
	at   time.Time
}

func (l *Link) bequeath(text string, s driverStmt) {
	now := time.Now()
	for other, b := range l.bequeathed {
		if other == text || now.Sub(b.at) > bequestAge || len(l.bequeathed) >= maxBequests {
			l.unwanted = append(l.unwanted, b.stmt)
			delete(l.bequeathed, other)
		}
	}
	if l.bequeathed == nil {
		l.bequeathed = map[string]bequest{}
	}
	l.bequeathed[text] = bequest{s, now}
}

// inherit returns nil if the link has no such statement.
func (l *Link) inherit(text string) driverStmt {
	b, ok := l.bequeathed[text]
	if !ok {
		return nil
	}
	delete(l.bequeathed, text)
	if time.Since(b.at) > bequestAge {
		l.unwanted = append(l.unwanted, b.stmt)
		return nil
	}
	return b.stmt
}
