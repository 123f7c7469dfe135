package postgres

import (
	"strings"

	"github.com/mediator/mediator/internal/value"
)

// nestedOperators and nestedFunctions have the server's names for our kernels.
var (
	nestedOperators = map[string]string{
		"array_contains": "@>", "array_within": "<@", "array_overlaps": "&&",
		"range_contains": "@>", "range_within": "<@", "range_overlaps": "&&", "range_adjacent": "-|-",
		"range_before": "<<", "range_after": ">>", "range_overleft": "&<", "range_overright": "&>",
		"network_within": "<<", "network_within_or_same": "<<=", "network_contains": ">>", "network_contains_or_same": ">>=",
		"network_overlaps": "&&",
	}
	nestedFunctions = map[string]string{
		"cardinality": "cardinality", "range_lower": "lower", "range_upper": "upper", "isempty": "isempty",
		"lower_inc": "lower_inc", "upper_inc": "upper_inc", "lower_inf": "lower_inf", "upper_inf": "upper_inf",
		"host": "host", "masklen": "masklen", "family": "family",
	}
)

func (dialect) NestedCall(kernelName string, result value.Type, args []string) string {
	call := func(name string) string { return "pg_catalog." + name + "(" + strings.Join(args, ", ") + ")" }
	switch {
	case nestedOperators[kernelName] != "":
		return "(" + args[0] + " " + nestedOperators[kernelName] + " " + args[1] + ")"
	case nestedFunctions[kernelName] != "":
		return call(nestedFunctions[kernelName])
	case kernelName == "range":
		return call(result.Name)
	case kernelName == "array_element":
		return "(" + args[0] + ")[" + strings.Join(args[1:], "][") + "]"
	case kernelName == "array_length" && strings.HasSuffix(args[1], "::int4"):
		return call(kernelName)
	}
	return ""
}

func (dialect) Typed(sql string, t value.Type) string {
	name := typeName(t)
	if t.Is(value.RangeForm) || t.Is(value.MultirangeForm) || t.Is(value.NetworkForm) {
		name = t.Name
	}
	if name == "" {
		return ""
	}
	return sql + "::" + name
}
