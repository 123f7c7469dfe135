package outline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// Scan outlines a statement, or a script of several, from its tokens alone. It
// therefore accepts whatever syntax a member knows.
func Scan(text string, d syntax.Dialect) (*Outline, error) {
	if d != syntax.Postgres && d != syntax.MySQL {
		return nil, fmt.Errorf("statements are written in the %s or the %s dialect", syntax.Postgres, syntax.MySQL)
	}
	src, err := lex.Tokenize(text, 0, d)
	if err != nil {
		return nil, err
	}
	statements := splitStatements(src)
	if len(statements) == 0 {
		return nil, syntax.ErrorAt(text, 0, "the statement is empty")
	}
	o := &Outline{Dialect: d, src: src, script: len(statements) > 1}
	o.body = lex.Span{Start: statements[0].Start, End: statements[len(statements)-1].End}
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
	if o.Params, err = numberParams(src); err != nil {
		return nil, err
	}
	o.findCuts()
	o.Text = o.splice(nil)
	return o, nil
}

// takeOptions reads the USING comments, and cuts the USING clause off the last
// statement.
func (o *Outline) takeOptions(last *lex.Span) error {
	for _, hint := range o.src.Hints {
		options, err := optionsFrom(o.src.Text[:hint.End-len("*/")], hint.Start+len("/*+"), o.Dialect)
		if err != nil {
			return err
		}
		o.Options = append(o.Options, options...)
	}
	c := o.src.Over(*last)
	if c.Next().Is("alter") { // ALTER COLUMN a TYPE boolean USING a = 1
		return nil
	}
	c.Pos = c.After(last.Start)
	for c.Seek("using") {
		clause := c.Pos
		c.Pos++
		if c.Peek().Kind == lex.Word && c.Ahead(1).Is("=") {
			last.End, o.body.End = clause, clause
			o.Options = append(o.Options, ReadOptions(&c)...)
			c.ExpectEnd()
		}
	}
	return c.Err
}

var explainable = lex.Words("select with values table insert update delete merge replace create drop refresh")

// takeExplain takes a leading EXPLAIN or EXPLAIN ANALYZE off the body. An EXPLAIN with a
// member's own options stays, for that member to answer.
func (o *Outline) takeExplain() {
	c := o.src.Over(o.body)
	if !c.Accept("explain") {
		return
	}
	analyze := c.AcceptAny("analyze", "analyse")
	if c.Peek().In(explainable) || c.EnclosesQuery(c.Pos) {
		o.Explain, o.Analyze = true, analyze
		o.body.Start = c.Pos
	}
}

// describe scans each statement, and records what it finds in o.
func (o *Outline) describe(statements []lex.Span) error {
	var mentions []mention
	o.OnlySets = true
	if o.script {
		o.Kind, o.OnlyQueriesAndWrites, o.Atomic = KindWrite, true, true
	}
	for _, statement := range statements {
		s := scanner{Cursor: o.src.Over(statement), facts: &facts{}}
		if s.Sees("delimiter") {
			return syntax.ErrorAt(o.src.Text, s.Peek().Start, "DELIMITER is a command of the mysql client: leave it out, and end each statement with a semicolon")
		}
		s.statement()
		if s.Err != nil {
			return s.Err
		}
		mentions = append(mentions, s.mentions...)
		settings, onlySets := readSettings(o.src, statement, nil)
		o.Session = o.Session || s.session
		o.Wildcard = o.Wildcard || s.wildcard
		o.Sets = o.Sets || settings != nil && (!o.Explain || o.Analyze)
		o.OnlySets = o.OnlySets && onlySets && !o.Explain
		o.MayWrite = o.MayWrite || s.mayWrite
		o.Unsupported = cmp.Or(o.Unsupported, unsupportedForm(o.src.Over(statement)))
		o.noteRoutines(statement, s.facts)
		if o.script {
			o.addToScript(statement, s.facts, onlySets)
		} else {
			o.Kind, o.ReadOnly, o.Savepoint, o.TxModes = s.kind, s.readOnly, s.savepoint, s.txModes
		}
	}
	// A transaction that a script leaves open is state on its connection.
	o.Session = o.Session || o.Control.Open
	slices.Sort(o.Routines)
	o.Routines = slices.Compact(o.Routines)
	o.setTables(mentions)
	return nil
}

// addToScript records what one more statement makes of the script as a whole.
func (o *Outline) addToScript(statement lex.Span, f *facts, onlySets bool) {
	queryOrWrite := f.kind == KindQuery || f.kind == KindWrite
	_, lasting, setsModes := setsTransaction(o.src.Over(statement))
	setsModes = setsModes && !lasting
	o.OnlyQueriesAndWrites = o.OnlyQueriesAndWrites && !f.session && queryOrWrite
	o.Atomic = o.Atomic && (onlySets || setsModes || queryOrWrite)
	o.Control.Any = o.Control.Any || setsModes || f.kind >= KindBegin
	switch f.kind {
	case KindMediator:
		o.HasOwnStatement = true
	case KindDDL, KindCreateView, KindDropView:
		o.Kind = KindDDL
	case KindBegin:
		o.Control.Open = true
	case KindCommit, KindRollback:
		// It may end a transaction that began before the script.
		o.Session = o.Session || !o.Control.Open
		o.Control.Open = false
	}
}

// setTables orders the mentions. Of two at one place, the first found wins.
func (o *Outline) setTables(mentions []mention) {
	slices.SortStableFunc(mentions, func(a, b mention) int { return cmp.Compare(a.tokens.Start, b.tokens.Start) })
	end := 0
	for _, m := range mentions {
		if m.tokens.Start >= end {
			o.Tables = append(o.Tables, m.TableRef)
			o.mentions = append(o.mentions, m.tokens)
			end = m.tokens.End
		}
	}
}

// findCuts lists what is not sent to a member: every token outside the body, the USING
// comments and unusual spaces.
func (o *Outline) findCuts() {
	o.cuts = slices.Concat(o.src.Hints, o.src.OddSpaces)
	for _, t := range slices.Concat(o.src.Tokens[:o.body.Start], o.src.Tokens[o.body.End:]) {
		o.cuts = append(o.cuts, lex.Span{Start: t.Start, End: t.End})
	}
	slices.SortFunc(o.cuts, func(a, b lex.Span) int { return cmp.Compare(a.Start, b.Start) })
}
