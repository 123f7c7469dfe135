package outline

import "github.com/mediator/mediator/internal/syntax"

// write reads the head of a write, if the word ahead really starts one.
func (s *scanner) write(l *level) bool {
	start := s.Pos
	verb := s.Next().Text
	if s.Dialect == syntax.MySQL {
		s.SkipAny("low_priority", "high_priority", "delayed", "quick", "ignore")
	}
	if s.Sees("or") && s.Ahead(1).Is("replace", "ignore", "abort", "fail", "rollback") {
		s.Pos += 2
	}
	var ok bool
	switch verb {
	case "update":
		l.noSetAhead = l.noSetAhead || !s.SeesLater("set")
		ok = !l.noSetAhead && !s.Sees("set")
		l.inFrom, l.wantsTable, l.targets = ok, ok, ok
	case "delete":
		ok = s.deleteTargets(l)
	case "merge":
		ok = s.Accept("into") && s.table(targetRef)
		l.wantsUsing = ok
	default:
		verb = "insert"
		ok = (s.Accept("into") || s.Dialect == syntax.MySQL) && s.table(targetRef)
	}
	if !ok {
		s.Pos = start
		return false
	}
	l.verb, l.writes, s.writes = verb, true, true
	return true
}

// deleteTargets moves past the list of targets in MySQL's DELETE from several tables. Its
// unqualified names refer to the tables that follow, and may be aliases.
func (s *scanner) deleteTargets(l *level) bool {
	if s.Dialect == syntax.Postgres {
		l.wantsUsing = s.Sees("from")
		return l.wantsUsing
	}
	start := s.Pos
	from := s.Accept("from")
	list := *s
	list.facts = &facts{}
	for more := true; more; more = list.Accept(",") {
		list.tableIfQualified(targetRef)
		list.Accept(".", "*")
	}
	if from && !list.Sees("using") {
		s.Pos = start
		return true
	}
	s.Pos, l.wantsUsing = list.Pos, from
	s.mentions = append(s.mentions, list.mentions...)
	return s.Peek().Is("from", "using")
}
