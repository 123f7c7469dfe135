package gate

import "time"

// Usage is one of a server's limits on connections, and how many count against
// it, ours included. A zero Limit is none.
type Usage struct{ Limit, Used int }

// Capacity is what a new connection learns of its server.
type Capacity struct{ Server, User, Database Usage }

// usualLimit is assumed of a server that will not tell its limit.
const usualLimit = 100

// Share returns how many connections we take under a limit, of which other clients use some. That
// is half of the rest, but a few even on a crowded server.
func Share(limit, others int) int {
	const few = 4
	return max(1, min(few, limit/2), (limit-others)/2)
}

// scope is one limit, and the pools that it counts.
type scope struct {
	doors []*Door
	// limit is 0 if there is none, or none is known yet.
	limit, others int
	measured      time.Time
	// beats is the sum of the seats' beats at the last tick, and active is when a seat was last in
	// use.
	beats  uint64
	active time.Time
	// freed is the latest of the doors' freed times, and stalled is when a waiter was last let past
	// the share.
	freed, stalled time.Time
}

func (s *scope) share() int { return Share(s.limit, s.others) }

// ceiling is how many connections a stall may open without a long wait.
func (s *scope) ceiling() int { return max(s.share()+1, (s.limit-s.others)*3/4) }

// open counts the seats that fill the share. Exempt pools cannot take it all.
func (s *scope) open() int {
	ruled, exempt := 0, 0
	for _, d := range s.doors {
		if d.exempt {
			exempt += len(d.seats)
		} else {
			ruled += len(d.seats)
		}
	}
	return ruled + min(exempt, s.share()/2)
}

// fits reports whether the server would have room left if all in line were let in.
func (s *scope) fits() bool {
	demand := 0
	for _, d := range s.doors {
		demand += len(d.seats) + len(d.line)
	}
	return demand <= (s.limit-s.others)*9/10
}

func (s *scope) measure(u Usage, now time.Time) {
	ours := 0
	for _, d := range s.doors {
		ours += len(d.seats)
	}
	s.limit, s.others, s.measured = u.Limit, max(0, u.Used-ours), now
}
