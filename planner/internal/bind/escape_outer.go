package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/typing"
	"github.com/mediator/mediator/internal/member"
	"github.com/mediator/mediator/internal/syntax"
	"github.com/mediator/mediator/internal/syntax/outline"
	"github.com/mediator/mediator/internal/value"
)

// outerColumn returns a name in the parcel that may mean a column of outer, or nil. It prefers
// a qualified one, which is less likely to be the subquery's own.
func (p *parcel) outerColumn(outer *scope) (found syntax.Name) {
	for _, o := range p.outlines {
		for _, name := range o.Names() {
			if len(name) > len(found) && !outer.lacksColumn(name, o.Dialect) {
				found = name
			}
		}
	}
	return found
}

// rowLookalikes lists the columns of outer that o names, and that the member alone would take
// for whole rows of o's own tables. In PostgreSQL a column of any level comes before those.
func (p *parcel) rowLookalikes(o *outline.Subquery, outer *scope) (names []syntax.Name) {
	if o.Dialect != syntax.Postgres {
		return nil
	}
	own := p.ownColumns()
	for _, row := range o.WholeRows() {
		if name := (syntax.Name{row}); !own[row.Text] && !outer.lacksColumn(name, o.Dialect) {
			names = append(names, name)
		}
	}
	return names
}

// checkLookalikes fails if one of the rowLookalikes cannot be sent, since the member would not miss it.
func (p *parcel) checkLookalikes(outer *scope) error {
	for _, e := range p.enclosed {
		if names := p.rowLookalikes(e.text, e.cte.outer); names != nil {
			return fmt.Errorf("it reads %s, which is correlated with the column %s", e.cte.Name.Text, names[0])
		}
	}
	for _, name := range p.rowLookalikes(p.outlines[0], outer) {
		if e, err := outer.column(name, syntax.Postgres); err != nil || p.typeInMember(e.Type) == "" {
			return unsendable(name)
		}
	}
	return nil
}

func unsendable(column syntax.Name) error {
	return fmt.Errorf("it is correlated with the column %s, whose type or collation cannot be sent", column)
}

func (p *parcel) ownColumns() map[string]bool {
	columns := map[string]bool{}
	for _, t := range p.Tables {
		for _, c := range t.Columns {
			columns[c.Name] = true
		}
	}
	return columns
}

// correlate has the member describe the parcel with its outer columns in sight. The member
// resolves each name by its own rules, so a column too many does no harm, and one too few is an
// error. refusal says that the parcel is correlated.
func (p *parcel) correlate(outer *scope, refusal error) error {
	typed, text := p.binder.typed, syntax.TypeName{Name: "text"}
	var values []*expr.Expr
	for _, name := range p.foreignNames() {
		e, err := outer.column(name, typed.Dialect)
		if err != nil {
			continue
		}
		column := member.OuterColumn{Name: name.Last().Text, Type: p.typeInMember(e.Type)}
		if len(name) > 1 {
			column.Table = name[0].Text
		}
		if column.Type == "" {
			refusal = unsendable(name)
		} else if !slices.Contains(p.Outer, column) {
			if e, err = typed.Cast(e, text); err != nil {
				return fmt.Errorf("%w: %s", refusal, err.Error())
			}
			p.Outer, values = append(p.Outer, column), append(values, e)
		}
	}
	if values == nil {
		return refusal
	}
	// The texts only travel, so their collations need not agree.
	var err error
	if p.key, err = typed.Cast(expr.Call("array", typing.ArrayTypeOf(value.TextType), values...), text); err != nil {
		return err
	}
	err = p.probe()
	switch fault := member.FaultOf(err); {
	case fault == member.UnknownColumn || fault == member.UnknownTable:
		return fmt.Errorf("%w: %w", refusal, err)
	case err == nil && p.View != nil && p.View.IsVolatile():
		return fmt.Errorf("%w, and is volatile: declare its functions STABLE if they are", refusal)
	}
	return err
}

// foreignNames lists the names in the subquery that its own tables are unlikely to explain.
func (p *parcel) foreignNames() (foreign []syntax.Name) {
	o := p.outlines[0]
	names := o.Names()
	// A word that stands alone may be an alias, or a whole row.
	tables, columns := map[string]bool{}, p.ownColumns()
	for _, name := range names {
		tables[name[0].Text] = tables[name[0].Text] || len(name) == 1
	}
	for _, ref := range o.Tables {
		tables[ref.Name.Last().Text] = true
	}
	for _, name := range names {
		if len(name) == 1 && !columns[name[0].Text] || len(name) == 2 && !tables[name[0].Text] {
			foreign = append(foreign, name)
		}
	}
	return foreign
}

// sentTypes names the types whose text PostgreSQL reads back as the same value.
var sentTypes = map[value.Kind]string{
	value.Bool: "bool", value.Decimal: "numeric", value.Bytes: "bytea", value.UUID: "uuid", value.Date: "date", value.Time: "time",
	value.Timestamp: "timestamp", value.TimestampTZ: "timestamptz", value.Interval: "interval",
}

// typeInMember spells the type of an outer column, or returns "" if a value would not behave
// there as it does here.
func (p *parcel) typeInMember(t value.Type) string {
	switch {
	case t.Is(value.ArrayForm):
		if element := p.typeInMember(t.Parts.Element); element != "" {
			return element + "[]"
		}
		return ""
	case t.Enum != nil && t.Enum.Kind == value.PostgresEnum && t.Home == p.member.Name:
		return syntax.Quote(syntax.Postgres, strings.TrimSuffix(t.Enum.Name, "."+t.Name)) + "." + syntax.Quote(syntax.Postgres, t.Name)
	case t.Kind == value.Text && (t.Enum.IsPostgres() || t.Caseless || t.Padded || t.Name == "bpchar" || t.OwnCollation || t.OwnEquality):
		return ""
	case t.Kind == value.Text && t.Name == "varchar":
		return t.Name // Beside char(n), it loses its trailing spaces and text does not.
	case t.Kind == value.Text:
		return "text"
	case t.Kind == value.Int:
		return "int" + strconv.Itoa(int(cmp.Or(t.Size, 8)))
	case t.Kind == value.Float:
		return "float" + strconv.Itoa(int(cmp.Or(t.Size, 8)))
	case t.Kind == value.JSON && (t.Name == "json" || t.Name == "jsonb"):
		return t.Name
	}
	return sentTypes[t.Kind]
}
