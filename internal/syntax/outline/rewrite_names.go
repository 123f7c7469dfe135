package outline

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// renamer finds the edits that give tables other names.
type renamer struct {
	lex.Cursor
	to syntax.Dialect
	// replacements maps what may qualify a column to the new name of its table.
	replacements map[string]syntax.Name
	edits        []edit
}

func (o *Outline) renames(to syntax.Dialect, names []syntax.Name) []edit {
	r := renamer{Cursor: o.src.Over(o.body), to: to, replacements: map[string]syntax.Name{}}
	for i, name := range names {
		if len(name) == 0 {
			continue
		}
		old := o.Tables[i].Name
		r.replace(o.mentions[i], name)
		if len(old) > 1 {
			r.learn(old, name)
		}
		// A bare qualifier stays bare, so it changes only with the last part.
		if old.Last().Text != name.Last().Text {
			r.learn(old[len(old)-1:], name[len(name)-1:])
		}
	}
	if len(r.replacements) == 0 {
		return r.edits
	}
	// A word that stands alone may be an alias, which hides a table of its name.
	r.eachName(o.mentions, func(_ int, name syntax.Name) {
		if len(name) == 1 && !r.Sees(".") {
			delete(r.replacements, r.key(name))
		}
	})
	r.eachName(o.mentions, r.requalify)
	return r.edits
}

func (r *renamer) learn(old, name syntax.Name) {
	if r.to == syntax.SQLite { // SQLite does not take schema.table.* in a select list.
		name = name[len(name)-1:]
	}
	if key := r.key(old); r.replacements[key] == nil {
		r.replacements[key] = name
	}
}

// key returns name as a key of replacements. It ignores the case of MySQL's qualifiers, as
// the names of members do.
func (r *renamer) key(name syntax.Name) string {
	var key strings.Builder
	for i, id := range name {
		if r.Dialect == syntax.MySQL && i < len(name)-1 {
			id.Text = lex.FoldASCII(id.Text)
		}
		key.WriteString(id.Text)
		key.WriteByte(0)
	}
	return key.String()
}

// eachName visits the dotted names outside the mentions. During a visit, the cursor stands
// after the name.
func (r *renamer) eachName(mentions []lex.Span, visit func(start int, name syntax.Name)) {
	for r.Pos = r.Start; !r.Done(); {
		start := r.Pos
		if len(mentions) > 0 && start >= mentions[0].Start {
			r.Pos, mentions = max(start, mentions[0].End), mentions[1:]
			if r.Sees(".") { // COMMENT ON COLUMN
				r.Next()
				r.DottedName()
			}
		} else if name := r.DottedName(); name != nil {
			visit(start, name)
		} else {
			r.Next()
		}
	}
}

func (r *renamer) requalify(start int, name syntax.Name) {
	if !r.Sees(".", "*") {
		name = name[:len(name)-1]
	}
	if replacement := r.replacements[r.key(name)]; replacement != nil && !r.Sees("(") {
		r.replace(lex.Span{Start: start, End: start + 2*len(name) - 1}, replacement)
	}
}

// replace writes name over the tokens of a dotted name. A part that stays the
// same keeps its spelling.
func (r *renamer) replace(tokens lex.Span, name syntax.Name) {
	var parts []string
	old := tokens.End - 1
	for _, id := range slices.Backward(name) {
		switch {
		case id.Quoted:
			parts = append(parts, syntax.Quote(r.to, id.Text))
		case old >= tokens.Start && r.Ident(r.At(old)) == id:
			parts = append(parts, r.Spelling(r.At(old)))
		default:
			parts = append(parts, id.Text)
		}
		old -= 2
	}
	slices.Reverse(parts)
	r.edits = append(r.edits, edit{lex.Span{Start: r.At(tokens.Start).Start, End: r.At(tokens.End - 1).End}, strings.Join(parts, ".")})
}
