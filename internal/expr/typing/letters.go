package typing

import (
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// letters says how text of type t changes case.
func (b Builder) letters(t value.Type) value.Letters {
	switch name := strings.ToLower(t.Collation); {
	case b.mysql():
		return value.SimpleLetters
	case t.Collated && name != "default":
		return kernel.LettersOf(name, name == "unicode" || strings.HasSuffix(name, "-x-icu"))
	case t.Home != "" && !t.Collated:
		return t.Letters
	}
	return b.Letters
}

// caseFunction picks the lower, upper or initcap for text of type t.
func (b Builder) caseFunction(name string, t value.Type) (string, error) {
	switch letters := b.letters(t); {
	case letters == value.ASCIILetters:
		return name, nil
	case letters == value.SimpleLetters:
		return "unicode_" + name, nil
	case letters == value.FullLetters && name != "initcap":
		return "full_" + name, nil
	}
	return "", kernel.Unsupportedf("%s in the collation %s is not supported", name, t.Collation)
}

// ordersByLanguage reports whether the default collation is another than code points.
func (b Builder) ordersByLanguage() bool {
	order, _ := kernel.FindCollation(b.Collation) // It was checked when it was chosen.
	return order.Key != nil
}

// mysqlCase is UPPER or LOWER.
func (b Builder) mysqlCase(name string, e *expr.Expr) (*expr.Expr, error) {
	e, err := mysqlAs(e, textType)
	if err != nil {
		return nil, err
	}
	t, err := b.inherit(textType, e)
	if err != nil {
		return nil, err
	}
	for _, table := range kernel.CaseTables {
		if table.Collations.MatchString(t.Collation) {
			return expr.Call("mysql_"+name, t, e, expr.TextConst(table.Name)), nil
		}
	}
	if kernel.MySQLCollationName.MatchString(t.Collation) && !kernel.ModernCases.MatchString(t.Collation) {
		return nil, kernel.Unsupportedf("%s of text in the collation %s is not supported", name, t.Collation)
	}
	return b.resolve(name, commonCalls[name], []*expr.Expr{e})
}
