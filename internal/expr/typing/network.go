package typing

import (
	"slices"

	"github.com/mediator/mediator/internal/expr"
	"github.com/mediator/mediator/internal/expr/kernel/nested"
	"github.com/mediator/mediator/internal/value"
)

var (
	inetType, _ = value.BuiltinNested("inet")
	cidrType, _ = value.BuiltinNested("cidr")
)

func isNetwork(e *expr.Expr) bool { return isNested(e) && e.Type.Is(value.NetworkForm) }

// networkTests has the kernels of the operators, which take keys.
var networkTests = map[string]string{
	"<<": "network_within", "<<=": "network_within_or_same", ">>": "network_contains", ">>=": "network_contains_or_same",
	"&&": "network_overlaps",
}

// networkKeys gives the keys by which op compares l and r. An open one is an inet even beside
// a cidr, which has no operators of its own.
func networkKeys(op string, l, r *expr.Expr) (left, right *expr.Expr, err error) {
	both, err := expr.MapList([]*expr.Expr{l, r}, openAsInet)
	switch {
	case err != nil:
		return nil, nil, err
	case !expr.All(both, isNetwork):
		return nil, nil, noOperator(op, l, r)
	}
	return keyCall(nested.NetworkKey, both[0]), keyCall(nested.NetworkKey, both[1]), nil
}

func openAsInet(e *expr.Expr) (*expr.Expr, error) { return openAs(e, inetType) }

// asNetwork converts an inet or a cidr to the type t, which is one of them too.
func asNetwork(e *expr.Expr, t value.Type) *expr.Expr {
	if e.Type.Name == t.Name {
		return e
	}
	return expr.Call("network_cast", expr.BareType(t), e)
}

// networkReaders are the functions of one address.
var networkReaders = map[string]signature{
	"host": sig("host", textType), "text": sig("network_text", textType), "abbrev": sig("as_written", textType),
	"masklen": sig("masklen", value.Int4Type), "family": sig("family", value.Int4Type), "network": sig("network_cast", cidrType),
	"broadcast": sig("broadcast", inetType), "netmask": sig("netmask", inetType), "hostmask": sig("hostmask", inetType),
}

func isNetworkCall(name string, args []*expr.Expr) bool {
	if _, reads := networkReaders[name]; reads {
		return len(args) == 1 && (isNetwork(args[0]) || isOpen(args[0]) && name != "text")
	}
	return len(args) == 1 && (name == "inet" || name == "cidr") ||
		len(args) == 2 && slices.Contains([]string{"set_masklen", "inet_merge", "inet_same_family"}, name)
}

// networkCall applies a function of which isNetworkCall is true.
func (b Builder) networkCall(name string, args []*expr.Expr) (*expr.Expr, error) {
	if t, ok := value.BuiltinNested(name); ok {
		return b.nestedCast(args[0], t)
	}
	addresses := args
	if name == "set_masklen" {
		addresses = args[:1]
	}
	addresses, err := expr.MapList(addresses, openAsInet)
	if err != nil {
		return nil, err
	}
	switch first := addresses[0]; {
	case !expr.All(addresses, isNetwork), name == "abbrev" && first.Type.Name == cidrType.Name:
	case name == "inet_merge":
		return expr.Call(name, cidrType, addresses...), nil
	case name == "inet_same_family":
		return expr.Compare(expr.OpEq, expr.Call("family", value.Int4Type, first), expr.Call("family", value.Int4Type, addresses[1])), nil
	case name != "set_masklen":
		return expr.Call(networkReaders[name].kernel, networkReaders[name].result, first), nil
	case isOpen(args[1]) || args[1].Type.Kind == value.Int:
		bits, err := asKind(args[1], value.Int4Type)
		if err != nil {
			return nil, err
		}
		return expr.Call(name, expr.BareType(first.Type), first, bits), nil
	}
	return nil, noFunction(name, args)
}
