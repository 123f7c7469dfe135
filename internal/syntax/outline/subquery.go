package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/internal/lex"
)

// Subquery is the outline of a query that goes to a member as part of one of our reads.
type Subquery struct {
	*Outline
	// Unknown names what it calls, other than well-known functions.
	Unknown []string
	// Called has the well-known names too, since a user's function may have one. It lacks the random ones.
	Called []string
	// Refusal, if set, says what it does that a read must not.
	Refusal string
	// Random is set if it may give other rows each time, and Ordered if one of its queries has ORDER BY.
	Random, Ordered bool
}

// randomCalls are the built-in functions that differ at each call, and change nothing.
var randomCalls = lex.Words(`random random_normal rand random_bytes gen_random_uuid gen_random_bytes uuid uuid_short uuidv4 uuidv7
	uuid_generate_v1 uuid_generate_v4 sys_guid clock_timestamp timeofday sysdate`)

// actingCalls are the built-in functions whose effects a read-only transaction does not
// prevent, or that ask about the session's earlier statements.
var actingCalls = lex.Words(`nextval setval currval lastval last_insert_id row_count found_rows pg_notify release_lock release_all_locks`)

// ScanSubquery outlines the text of a subquery.
func ScanSubquery(text string, d syntax.Dialect) (*Subquery, error) {
	o, err := Scan(text, d)
	if err != nil {
		return nil, err
	}
	s := &Subquery{Outline: o, Unknown: unknownCalls(o.head()), Called: calledNames(o.head())}
	if o.Kind != KindQuery {
		s.Refusal = "it writes"
	}
	// inQuery tells of each open parenthesis whether it encloses a query.
	inQuery := []bool{true}
	for c := o.head(); !c.Done(); c.Next() {
		switch t := c.Peek(); {
		case t.Is("("):
			inQuery = append(inQuery, c.EnclosesQuery(c.Pos))
		case t.Is(")") && len(inQuery) > 1:
			inQuery = inQuery[:len(inQuery)-1]
		case c.Sees("order", "by"):
			s.Ordered = s.Ordered || inQuery[len(inQuery)-1]
		case t.Is("tablesample"), t.IsName() && randomCalls[t.Text] && c.Ahead(1).Is("("):
			s.Random = true
		default:
			s.Refusal = cmp.Or(s.Refusal, forbiddenInRead(&c))
		}
	}
	return s, nil
}

func calledNames(c lex.Cursor) (names []string) {
	for ; !c.Done(); c.Next() {
		t := c.Peek()
		if !t.IsName() || !c.Ahead(1).Is("(") {
			continue
		}
		if callsUnknown(&c) || !c.Ahead(-1).Is(".") && !randomCalls[t.Text] && !t.In(lex.Reserved[c.Dialect]) {
			names = append(names, t.Text)
		}
	}
	return names
}

// forbiddenInRead says what the token at c does that a read must not, if anything.
func forbiddenInRead(c *lex.Cursor) string {
	switch t := c.Peek(); {
	case strings.ContainsRune(c.Spelling(t), 0):
		return "its text holds a NUL"
	case t.Kind == lex.Variable:
		return "it uses a variable"
	case t.Is("into"):
		return "it has INTO"
	case c.Sees("lock", "in"), t.Is("for") && c.Ahead(1).Is("update", "share", "no", "key"):
		return "it locks rows"
	case c.Sees("value", "for"):
		return "it uses a sequence"
	case !t.IsName() || !c.Ahead(1).Is("("):
	case actingCalls[t.Text], sessionFunctions[t.Text], strings.Contains(t.Text, "advisory_"):
		return "it calls " + t.Text + ", which a read must not"
	}
	return ""
}

// Split returns the subquery's text without its comments, cut at its placeholders. names
// replace those of its Tables, as in Rewrite.
func (s *Subquery) Split(names []syntax.Name) (parts []string) {
	edits := s.renames(s.Dialect, names)
	sortEdits(edits)
	var out joiner
	pos := s.src.Tokens[s.body.Start].Start
	for _, t := range s.src.Tokens[s.body.Start:s.body.End] {
		if t.Start < pos {
			continue
		}
		// Two signs would open a comment in MySQL if a space came to follow them.
		if t.Start > pos || t.Is("-") && strings.HasSuffix(s.src.Text[:pos], "-") {
			out.WriteByte(' ')
		}
		switch {
		case len(edits) > 0 && edits[0].Start == t.Start:
			out.write(edits[0].text)
			t.End, edits = edits[0].End, edits[1:]
		case t.Kind == lex.Param:
			parts = append(parts, out.String())
			out.Reset()
		default:
			out.WriteString(s.src.Spelling(t))
		}
		pos = t.End
	}
	return append(parts, out.String())
}

// Names lists the dotted names in the subquery that may be columns.
func (s *Subquery) Names() (names []syntax.Name) {
	r := renamer{Cursor: s.head()}
	r.eachName(s.mentions, func(_ int, name syntax.Name) {
		if !r.Sees("(") {
			names = append(names, name)
		}
	})
	return names
}

// queryPlace tells where in a query a token stands.
type queryPlace uint8

const (
	outsideFrom queryPlace = iota
	amongFromItems
	inJoinCondition
	inKeywordCall // where FROM parts two arguments
)

// WholeRows lists the bare names in the subquery's expressions that also name an item of one of its FROM clauses.
func (s *Subquery) WholeRows() []syntax.Ident {
	var bare []syntax.Ident
	items, places := map[string]bool{}, []queryPlace{outsideFrom}
	for c := s.head(); !c.Done(); {
		t, before, place := c.Peek(), c.Ahead(-1), &places[len(places)-1]
		switch {
		case t.IsOpenBracket() && *place == amongFromItems && before.Is("from", "join", "only", ",", "("):
			places = append(places, amongFromItems)
		case t.IsOpenBracket() && before.Is("extract", "substring", "trim", "overlay"):
			places = append(places, inKeywordCall)
		case t.IsOpenBracket():
			places = append(places, outsideFrom)
		case t.Is(")", "]") && len(places) > 1:
			places = places[:len(places)-1]
		case t.Is("from") && !before.Is("distinct") && *place != inKeywordCall, t.Is("join", ",") && *place == inJoinCondition:
			*place = amongFromItems
		case t.Is("on") && *place == amongFromItems:
			*place = inJoinCondition
		case t.Is("select", "values", "where", "group", "having", "window", "order", "limit", "offset", "fetch"):
			*place = outsideFrom
		case t.IsName():
			name := c.DottedName()
			if *place == amongFromItems {
				items[name.Last().Text] = true
			} else if len(name) == 1 && !before.Is("as", ".", "::") && !c.Peek().Is("(", ".") {
				bare = append(bare, name[0])
			}
			continue
		}
		c.Next()
	}
	return slices.DeleteFunc(bare, func(name syntax.Ident) bool { return !items[name.Text] })
}
