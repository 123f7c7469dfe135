package outline

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// edit replaces a range of bytes.
type edit struct {
	lex.Span
	text string
}

// Rewrite returns the statement for a member of the dialect to, which is o's own or
// SQLite. Unless names[i] is nil, it replaces Tables[i].Name, also where that qualifies a
// column. args[k] is the index into Params of the k-th argument to send.
func (o *Outline) Rewrite(to syntax.Dialect, names []syntax.Name) (sql string, args []int, err error) {
	if to != o.Dialect && to != syntax.SQLite {
		return "", nil, fmt.Errorf("a statement in the %s dialect cannot pass through to a %s member", o.Dialect, to)
	}
	if names != nil && len(names) != len(o.Tables) {
		return "", nil, fmt.Errorf("got %d names for %d tables", len(names), len(o.Tables))
	}
	edits := o.renames(to, names)
	for _, t := range o.src.Tokens[o.body.Start:o.body.End] {
		if t.Kind != lex.Param {
			continue
		}
		text := "?"
		if to == syntax.Postgres {
			text = "$" + strconv.Itoa(int(t.Link)+1)
		} else {
			args = append(args, int(t.Link))
		}
		if text != t.Text {
			edits = append(edits, edit{lex.Span{Start: t.Start, End: t.End}, text})
		}
	}
	if to == syntax.Postgres {
		for i := range o.Params {
			args = append(args, i)
		}
	}
	if to == syntax.SQLite {
		sql, err = o.forSQLite(edits)
		return sql, args, err
	}
	return o.splice(edits), args, nil
}

func sortEdits(edits []edit) {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.Start, b.Start) })
}

// splice is the text with the edits and the cuts applied.
func (o *Outline) splice(edits []edit) string {
	if len(edits)+len(o.cuts) == 0 {
		return strings.Trim(o.src.Text, lex.Spaces)
	}
	for _, cut := range o.cuts {
		edits = append(edits, edit{Span: cut})
	}
	sortEdits(edits)
	var out joiner
	pos := 0
	for _, e := range edits {
		if e.Start >= pos {
			out.write(o.src.Text[pos:e.Start])
			out.write(cmp.Or(e.text, " "))
			pos = e.End
		}
	}
	out.write(o.src.Text[pos:])
	return strings.Trim(out.String(), lex.Spaces)
}

// joiner puts a space between pieces that would otherwise read as one token.
type joiner struct{ strings.Builder }

func (j *joiner) write(piece string) {
	if j.Len() > 0 && piece != "" && wouldJoin(j.String()[j.Len()-1], piece[0]) {
		j.WriteByte(' ')
	}
	j.WriteString(piece)
}

func wouldJoin(a, b byte) bool {
	return lex.IsWordByte(a) && (lex.IsWordByte(b) || b == '\'') || a == b && strings.IndexByte("-'\"`", a) >= 0
}

// forSQLite writes the statement token by token, which drops its comments.
func (o *Outline) forSQLite(edits []edit) (string, error) {
	if err := refuseExecutable(o.src); err != nil {
		return "", err
	}
	sortEdits(edits)
	var out joiner
	pos := o.src.Tokens[o.body.Start].Start
	for i := o.body.Start; i < o.body.End; i++ {
		t := o.src.Tokens[i]
		if t.Start < pos {
			continue
		}
		if gap := o.src.Text[pos:t.Start]; lex.ConsistsOf(gap, " \t\r\n") {
			out.WriteString(gap)
		} else {
			out.WriteByte(' ')
		}
		if len(edits) > 0 && edits[0].Start == t.Start {
			out.write(edits[0].text)
			pos, edits = edits[0].End, edits[1:]
			continue
		}
		text, err := inSQLite(o.src, t)
		if err != nil {
			return "", err
		}
		if t.Start == pos && i > 0 && o.src.Tokens[i-1].Kind == lex.Number && t.Kind == lex.Word {
			out.WriteString(text) // 0x1F
		} else {
			out.write(text)
		}
		pos = t.End
	}
	return out.String(), nil
}

func refuseExecutable(s *lex.Source) error {
	if s.ExecutableAt < 0 {
		return nil
	}
	return syntax.ErrorAt(s.Text, s.ExecutableAt, "an executable comment (/*! */) is not supported")
}

func inSQLite(s *lex.Source, t lex.Token) (string, error) {
	switch t.Kind {
	case lex.Quoted:
		return syntax.Quote(syntax.SQLite, t.Text), nil
	case lex.String:
		if strings.ContainsRune(t.Text, 0) {
			return "(CAST(" + blob(t.Text) + " AS TEXT))", nil
		}
		return syntax.Enclose("'", t.Text), nil
	case lex.Bytes:
		return blob(t.Text), nil
	case lex.Bits:
		if digits, isHex := strings.CutPrefix(t.Text, "x"); isHex && len(digits)%2 == 0 {
			return "X'" + digits + "'", nil
		}
		return "", syntax.ErrorAt(s.Text, t.Start, "a bit string is not supported on SQLite")
	default:
		return s.Spelling(t), nil
	}
}

func blob(bytes string) string { return "X'" + hex.EncodeToString([]byte(bytes)) + "'" }
