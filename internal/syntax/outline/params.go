package outline

import (
	"strconv"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// maxParams bounds what one $n can make us allocate.
const maxParams = 1 << 20

type paramStyle uint8

const (
	questionStyle paramStyle = iota
	numberedStyle
	namedStyle
)

func styleOf(t lex.Token) paramStyle {
	switch t.Text[0] {
	case '?':
		return questionStyle
	case '$':
		return numberedStyle
	}
	return namedStyle
}

// ignoreParams turns the placeholders in a range into plain symbols. In a routine's body
// they are for the member to fill in, and are not our arguments.
func ignoreParams(s *lex.Source, over lex.Span) {
	for i := over.Start; i < over.End; i++ {
		if s.Tokens[i].Kind == lex.Param {
			s.Tokens[i].Kind = lex.Symbol
		}
	}
}

// numberParams links each placeholder to its argument, and lists the arguments.
func numberParams(s *lex.Source) ([]string, error) {
	var params []string
	var first lex.Token
	named := map[string]int{}
	for i, t := range s.Tokens {
		if t.Kind != lex.Param {
			continue
		}
		if params == nil {
			first = t
		}
		if styleOf(t) != styleOf(first) {
			return nil, syntax.ErrorAt(s.Text, t.Start, "placeholders %.64s and %.64s are of different styles", first.Text, t.Text)
		}
		index, name := len(params), ""
		switch styleOf(t) {
		case questionStyle:
		case numberedStyle:
			n, _ := strconv.Atoi(t.Text[1:]) // On overflow n is the largest int.
			index = n - 1
		case namedStyle:
			name = t.Text[1:]
			if _, seen := named[name]; !seen {
				named[name] = index
			}
			index = named[name]
		}
		if index < 0 || index >= maxParams {
			return nil, syntax.ErrorAt(s.Text, t.Start, "placeholders are numbered from 1 to %d", maxParams)
		}
		for len(params) <= index {
			params = append(params, name)
		}
		s.Tokens[i].Link = int32(index)
	}
	return params, nil
}

// MayMeanOperator reports whether a ? that counts as a placeholder may be meant as jsonb's operator.
// The text cannot tell, since a name before it may be a keyword, as in AT TIME ZONE ?.
func (o *Outline) MayMeanOperator() bool {
	if o.Dialect != syntax.Postgres {
		return false
	}
	for c := o.head(); !c.Done(); c.Next() {
		t, before := c.Peek(), c.Ahead(-1)
		endsOperand := before.IsName() && !before.In(lex.Reserved[o.Dialect]) || before.Kind == lex.String || before.Is(")", "]")
		if t.Kind == lex.Param && styleOf(t) == questionStyle && endsOperand {
			return true
		}
	}
	return false
}
