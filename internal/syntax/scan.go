package syntax

import (
	"cmp"
	"fmt"
	"slices"
)

// Scan outlines a statement, or a script of several, from its tokens alone. It
// therefore accepts whatever syntax a member knows.
func Scan(text string, d Dialect) (*Outline, error) {
	if d != Postgres && d != MySQL {
		return nil, fmt.Errorf("statements are written in the %s or the %s dialect", Postgres, MySQL)
	}
	src, err := lex(text, 0, d)
	if err != nil {
		return nil, err
	}
	statements := src.statements()
	if len(statements) == 0 {
		return nil, errorAt(text, 0, "the statement is empty")
	}
	o := &Outline{Dialect: d, src: src, script: len(statements) > 1}
	o.body = span{statements[0].start, statements[len(statements)-1].end}
	if err := o.takeOptions(&statements[len(statements)-1]); err != nil {
		return nil, err
	}
	if !o.script {
		o.takeExplain()
		statements[0] = o.body
	}
	if err := o.describe(statements); err != nil {
		return nil, err
	}
	if o.Params, err = src.numberParams(); err != nil {
		return nil, err
	}
	o.findCuts()
	o.Text = o.splice(nil)
	return o, nil
}

// statements splits at semicolons, leaving out empty statements.
func (s *source) statements() []span {
	var found []span
	c := s.cursor(span{0, len(s.tokens)})
	for c.skipAny(";"); !c.done(); c.skipAny(";") {
		start := c.pos
		if c.startsRoutine() {
			c.skipRoutine()
		} else {
			c.seek(";")
		}
		found = append(found, span{start, c.pos})
	}
	return found
}

func (c *cursor) startsRoutine() bool {
	probe := *c
	return c.sees("begin", "not", "atomic") ||
		probe.acceptAny("create", "alter") && probe.object().kind.is("trigger", "function", "procedure", "event")
}

// skipRoutine moves to the first semicolon outside BEGIN ... END.
func (c *cursor) skipRoutine() {
	for depth := 0; !c.done() && (depth > 0 || !c.sees(";")); {
		switch {
		case c.acceptAny("begin", "case"):
			depth++
		case c.accept("end"):
			if !c.acceptAny("if", "loop", "while", "repeat", "for") {
				c.accept("case")
				depth--
			}
		default:
			c.step()
		}
	}
}

// takeOptions reads the USING comments, and cuts the USING clause off the last
// statement.
func (o *Outline) takeOptions(last *span) error {
	for _, hint := range o.src.hints {
		options, err := optionsFrom(o.src.text[:hint.end-len("*/")], hint.start+len("/*+"), o.Dialect)
		if err != nil {
			return err
		}
		o.Options = append(o.Options, options...)
	}
	c := o.src.cursor(*last)
	if c.next().is("alter") { // ALTER COLUMN a TYPE boolean USING a = 1
		return nil
	}
	c.pos = c.after(last.start)
	for c.seek("using") {
		clause := c.pos
		c.pos++
		if c.peek().kind == wordToken && c.ahead(1).is("=") {
			last.end, o.body.end = clause, clause
			o.Options = append(o.Options, c.options()...)
			c.expectEnd()
		}
	}
	return c.err
}

var explainable = words("select with values table insert update delete merge replace create drop refresh")

// takeExplain leaves an EXPLAIN with a member's own options in place.
func (o *Outline) takeExplain() {
	c := o.src.cursor(o.body)
	if !c.accept("explain") {
		return
	}
	analyze := c.acceptAny("analyze", "analyse")
	if c.peek().in(explainable) || c.enclosesQuery(c.pos) {
		o.Explain, o.Analyze = true, analyze
		o.body.start = c.pos
	}
}

func (o *Outline) describe(statements []span) error {
	var mentions []mention
	var anyDDL, inTransaction bool
	o.Plain, o.Atomic, o.OnlySets = o.script, o.script, true
	for _, statement := range statements {
		s := scanner{cursor: o.src.cursor(statement), facts: &facts{}}
		if s.sees("delimiter") {
			return errorAt(o.src.text, s.peek().start, "DELIMITER is a command of the mysql client: leave it out, and end each statement with a semicolon")
		}
		s.statement()
		if s.err != nil {
			return s.err
		}
		mentions = append(mentions, s.mentions...)
		o.Session, o.Wildcard = o.Session || s.session, o.Wildcard || s.wildcard
		settings, only := o.src.settings(statement, nil)
		o.Sets, o.OnlySets = o.Sets || settings != nil && (!o.Explain || o.Analyze), o.OnlySets && only && !o.Explain
		o.MayWrite, o.Unsupported = o.MayWrite || s.calls, cmp.Or(o.Unsupported, o.src.cursor(statement).unsupported())
		o.noteRoutines(statement, s.facts)
		if !o.script {
			o.Kind, o.ReadOnly, o.Savepoint, o.TxModes = s.kind, s.readOnly, s.savepoint, s.txModes
			break
		}
		o.Plain = o.Plain && !s.session && (s.kind == KindQuery || s.kind == KindWrite)
		_, lasting, modes := o.src.cursor(statement).setsTransaction()
		modes = modes && !lasting
		o.Atomic = o.Atomic && (only || modes || s.kind == KindQuery || s.kind == KindWrite)
		o.Control.Any = o.Control.Any || modes || s.kind >= KindBegin
		switch s.kind {
		case KindMediator:
			o.Apart = true
		case KindDDL, KindCreateView, KindDropView:
			anyDDL = true
		case KindBegin:
			inTransaction = true
		case KindCommit, KindRollback:
			o.Session = o.Session || !inTransaction
			inTransaction = false
		default:
		}
	}
	if o.script {
		o.Kind, o.Session, o.Control.Open = KindWrite, o.Session || inTransaction, inTransaction
		if anyDDL {
			o.Kind = KindDDL
		}
	}
	slices.Sort(o.Routines)
	o.Routines = slices.Compact(o.Routines)
	o.setTables(mentions)
	return nil
}

// setTables orders the mentions. Of two at one place, the first found wins.
func (o *Outline) setTables(mentions []mention) {
	slices.SortStableFunc(mentions, func(a, b mention) int { return cmp.Compare(a.tokens.start, b.tokens.start) })
	end := 0
	for _, m := range mentions {
		if m.tokens.start >= end {
			o.Tables = append(o.Tables, m.TableRef)
			o.mentions = append(o.mentions, m.tokens)
			end = m.tokens.end
		}
	}
}

// findCuts lists what is not for a member's eyes: every token outside the
// body, the USING comments and unusual spaces.
func (o *Outline) findCuts() {
	o.cuts = slices.Concat(o.src.hints, o.src.strays)
	for _, t := range slices.Concat(o.src.tokens[:o.body.start], o.src.tokens[o.body.end:]) {
		o.cuts = append(o.cuts, span{t.start, t.end})
	}
	slices.SortFunc(o.cuts, func(a, b span) int { return cmp.Compare(a.start, b.start) })
}
