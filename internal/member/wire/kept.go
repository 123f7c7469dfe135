package wire

import "time"

// When a link passes from one holder to the next, database/sql takes it for a new connection. It
// closes the link's statements and prepares them again. That would treble the round trips of a busy
// pool, so the link keeps closed statements for a moment.

const (
	maxKept = 32
	keptAge = time.Second
)

type keptStmt struct {
	stmt driverStmt
	at   time.Time
}

func (l *Link) keep(text string, s driverStmt) {
	now := time.Now()
	for other, b := range l.kept {
		if other == text || now.Sub(b.at) > keptAge || len(l.kept) >= maxKept {
			l.unwanted = append(l.unwanted, b.stmt)
			delete(l.kept, other)
		}
	}
	if l.kept == nil {
		l.kept = map[string]keptStmt{}
	}
	l.kept[text] = keptStmt{s, now}
}

// reuse takes back a kept statement. It returns nil if the link has none with this text.
func (l *Link) reuse(text string) driverStmt {
	b, ok := l.kept[text]
	if !ok {
		return nil
	}
	delete(l.kept, text)
	if time.Since(b.at) > keptAge {
		l.unwanted = append(l.unwanted, b.stmt)
		return nil
	}
	return b.stmt
}
