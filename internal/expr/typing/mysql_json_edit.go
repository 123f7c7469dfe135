package typing

import (
	"slices"
	"strings"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/expr/kernel/documents"
	"github.com/mediator/mediator/internal/jsondoc"
	"github.com/mediator/mediator/internal/value"
)

// mariaDBJSONCalls are those of mysqlJSONCalls that we compute only as MariaDB does. Each has
// the number of its last parameters that may be repeated.
var mariaDBJSONCalls = map[string]int{
	"json_set": 2, "json_insert": 2, "json_replace": 2, "json_array_append": 2, "json_remove": 1,
	"json_merge_patch": 1, "json_merge_preserve": 1, "json_contains_path": 1, "json_overlaps": 0, "json_depth": 0,
}

// mariaDBDocument returns the text of a document, or of a path, for the function name.
func mariaDBDocument(name string, e *expr.Expr) (*expr.Expr, error) {
	switch k := asString(e).Type.Kind; {
	case e.ReadsMySQL8():
		return nil, kernel.Unsupportedf("%s of a column of MySQL 8 is not supported", name)
	case k != value.Text && k != value.JSON && k != value.Null, e.Type.Enum != nil, isWideText(e.Type):
		return nil, kernel.Unsupportedf("%s of a value of type %s is not supported", name, e.Type)
	}
	return mysqlAs(e, textType)
}

// mariaDBJSONCall applies one of mariaDBJSONCalls. A parameter of type json is a value to put into the document.
func (b Builder) mariaDBJSONCall(name string, args []*expr.Expr) (_ *expr.Expr, err error) {
	s, repeated := mysqlJSONCalls[name][0], mariaDBJSONCalls[name]
	for repeated > 0 && len(s.params) < len(args) {
		s.params = append(slices.Clip(s.params), s.params[len(s.params)-repeated:]...)
	}
	if len(s.params) != len(args) {
		return nil, noFunction(name, args)
	}
	args = slices.Clone(args)
	for i, arg := range args {
		if s.params[i].Kind == value.JSON && !arg.ReadsMySQL8() {
			args[i], err = mysqlJSONBuild("json_array", args[i:i+1])
		} else {
			args[i], err = mariaDBDocument(name, arg)
		}
		if err == nil && s.params[i].Kind == value.Text && arg.Op == expr.OpConst && !isNullConst(arg) {
			err = checkJSONConstant(name, i, arg.Value.Str)
		}
		if err != nil {
			return nil, err
		}
	}
	t, source := s.result, args[0].Type
	if strings.HasPrefix(name, "json_merge") {
		source, err = b.inheritCollation(textType, args...)
	}
	if t.Kind == value.JSON {
		// As in a JSON column, the result is text that nests as a document.
		t = collatedAs(value.Type{Kind: value.Text, Quirks: value.Document}, source)
	}
	return expr.Call(s.kernel, t, args...), err
}

// checkJSONConstant refuses, while a member can still be asked, a constant in place i that
// the kernel would refuse.
func checkJSONConstant(name string, i int, text string) error {
	switch name {
	case "json_overlaps":
		if d, err := jsondoc.Parse(text); err == nil && d.IsNested() {
			return documents.ErrNestedOverlap
		}
	case "json_contains_path":
		if i > 1 {
			return documents.CheckPath(text, false)
		}
	case "json_set", "json_insert", "json_replace", "json_array_append", "json_remove":
		if i > 0 {
			return documents.CheckPath(text, true)
		}
	}
	return nil
}
