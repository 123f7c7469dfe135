package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// Schema is a set of tables with their rows, placed on members.
type Schema struct {
	Dialect Engine
	Members []Member
	Tables  []*Table
	Indexes []*Index
	seed    uint64
}

// Member is a database that holds some of the tables.
type Member struct {
	Name   string
	Engine Engine
}

// Table has a name that is unique among all members.
type Table struct {
	Name   string
	Member Member
	fields []field
	// key counts the leading fields that make the primary key.
	key     int
	indexed []string
	// analyzed gives its member statistics, which change the plans.
	analyzed bool
	// zeroIsNull is set in the dialect that reads MySQL's zero date as NULL.
	zeroIsNull bool
	rows       [][]string
	// early are the rows before Change: some of rows, and some others.
	early [][]string
}

type field struct {
	form
	collation string
	notNull   bool
}

// NewSchema makes the schema of a seed.
func NewSchema(dialect Engine, seed uint64) *Schema {
	s, d := &Schema{Dialect: dialect, seed: seed}, newDice(seed, 0)
	engines := []Engine{Postgres, MySQL, SQLite}
	for i, e := range shuffled(&d, append(engines, engines...))[:3+d.below(2)] {
		s.Members = append(s.Members, Member{fmt.Sprint("m", i), e})
	}
	for i := range 7 {
		m := pick(&d, s.Members)
		if i < len(s.Members) {
			m = s.Members[i]
		}
		// The first tables can be joined by an index; the last may be empty.
		t := s.newTable(&d, fmt.Sprint("t", i), m, i < 3 || d.chance(60))
		if i < 6 || d.chance(50) {
			t.fill(&d)
		}
		s.Tables = append(s.Tables, t)
	}
	for i := range 4 {
		s.Indexes = append(s.Indexes, s.generator(newDice(seed, ^uint64(i))).index(fmt.Sprint("j", i)))
	}
	return s
}

func (s *Schema) newTable(d *dice, name string, m Member, keyed bool) *Table {
	t := &Table{Name: name, Member: m, analyzed: d.chance(50), zeroIsNull: s.Dialect == Postgres}
	add := func(forms ...form) {
		f := field{form: pick(d, filter(forms, func(f form) bool { return f.fits(s, m) }))}
		if t.has(f.name) {
			return
		}
		if f.typ == text || f.typ == textArray {
			f.collation = pick(d, collations(s.Dialect, m.Engine))
		}
		f.notNull = len(t.fields) < t.key || d.chance(15)
		if f.typ != json && f.mysql != "text" && d.chance(25) {
			t.indexed = append(t.indexed, f.name)
		}
		t.fields = append(t.fields, f)
	}
	if keyed {
		t.key = 1 + d.weighted(3, 1)
	}
	for _, forms := range shuffled(d, [][]form{integerForms("id"), integerForms("id"), {textKeyForm}}) {
		if len(t.fields) < t.key {
			add(forms...)
		}
	}
	add(integerForms("a")...)
	if d.chance(70) {
		add(integerForms("b")...)
	}
	add(textForm)
	for range 2 + d.below(4) {
		add(otherForms...)
	}
	for range onlyIf(s.Dialect == Postgres && m.Engine == Postgres, 1+d.below(3)) {
		add(nestedForms...)
	}
	return t
}

func (t *Table) has(name string) bool {
	return slices.ContainsFunc(t.fields, func(f field) bool { return f.name == name })
}

func (t *Table) fill(d *dice) {
	seen := map[string]bool{}
	for range 4 + d.below(9) {
		row := t.newRow(d)
		if t.key == 0 && len(t.rows) > 0 && d.chance(25) {
			row = pick(d, t.rows)
		}
		key := strings.Join(row[:t.key], "|")
		if t.key > 0 && seen[key] {
			continue
		}
		seen[key] = true
		switch fate := d.weighted(6, 2, 1, 1); {
		case fate == 0 || t.key == 0:
			t.rows, t.early = append(t.rows, row), append(t.early, row)
		case fate == 1:
			t.rows = append(t.rows, row)
		case fate == 2:
			t.rows, t.early = append(t.rows, row), append(t.early, slices.Concat(row[:t.key], t.newRow(d)[t.key:]))
		default:
			t.early = append(t.early, row)
		}
	}
}

func (t *Table) newRow(d *dice) []string {
	row := make([]string, len(t.fields))
	for i, f := range t.fields {
		values := slices.Concat(types[f.typ].values, f.extra)
		if strings.HasSuffix(f.mysql, "unsigned") {
			values = filter(values, func(v string) bool { return v[0] != '-' })
		}
		switch {
		case i < t.key && f.typ == text:
			row[i] = pick(d, textKeys)
		case i < t.key:
			row[i] = pick(d, values)
		case !f.notNull && d.chance(20):
			row[i] = null
		default:
			row[i] = d.value(values)
		}
	}
	return row
}
