package nested

import (
	"errors"
	"fmt"
	"net/netip"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

// networkFunctions compute with inet and cidr. A netip.Prefix holds either.
var networkFunctions = map[string]kernel.Function{
	"network_input": {Run: func(c *kernel.Call) (value.Value, error) {
		p, err := parseNetwork(c.Str(0), c.Result)
		if err != nil {
			return value.Value{}, err
		}
		return ofPrefix(c, p), nil
	}},
	// network_cast gives an inet as a cidr, or the reverse.
	"network_cast": ofNetwork(ofPrefix),
	"network_text": ofNetwork(func(c *kernel.Call, p netip.Prefix) value.Value { return c.Text(prefixText(p)) }),
	"host":         ofNetwork(func(c *kernel.Call, p netip.Prefix) value.Value { return c.Text(addressText(p.Addr())) }),
	"masklen":      ofNetwork(func(_ *kernel.Call, p netip.Prefix) value.Value { return value.OfInt(int64(p.Bits())) }),
	"family":       ofNetwork(func(_ *kernel.Call, p netip.Prefix) value.Value { return value.OfInt(int64(family(p))) }),
	"broadcast": ofNetwork(func(c *kernel.Call, p netip.Prefix) value.Value {
		return ofPrefix(c, netip.PrefixFrom(byMask(p, func(b, mask byte) byte { return b | ^mask }), p.Bits()))
	}),
	"netmask":     ofMask(func(_, mask byte) byte { return mask }),
	"hostmask":    ofMask(func(_, mask byte) byte { return ^mask }),
	"set_masklen": {Run: setMaskLength},
	"inet_merge":  {Run: mergeNetworks},

	NetworkKey:                 ofNetwork(networkKey),
	"network_contains":         ofKeys(strictlyHolds),
	"network_within":           ofKeys(swapped(strictlyHolds)),
	"network_contains_or_same": ofKeys(holds),
	"network_within_or_same":   ofKeys(swapped(holds)),
	"network_overlaps":         ofKeys(func(a, b string) bool { return holds(a, b) || holds(b, a) }),
}

// networkArg reads argument i.
func networkArg(c *kernel.Call, i int) (netip.Prefix, error) {
	return parseNetwork(c.Str(i), c.Site.ArgType(i))
}

func ofNetwork(run func(*kernel.Call, netip.Prefix) value.Value) kernel.Function {
	return kernel.Function{Run: func(c *kernel.Call) (value.Value, error) {
		p, err := networkArg(c, 0)
		if err != nil {
			return value.Value{}, err
		}
		return run(c, p), nil
	}}
}

// ofPrefix makes the call's result. A cidr loses the bits after its mask.
func ofPrefix(c *kernel.Call, p netip.Prefix) value.Value {
	switch {
	case isCIDR(c.Result):
		return c.Text(prefixText(p.Masked()))
	case p.IsSingleIP():
		return c.Text(addressText(p.Addr()))
	}
	return c.Text(prefixText(p))
}

func family(p netip.Prefix) byte {
	if p.Addr().Is4() {
		return 4
	}
	return 6
}

// byMask makes an address of what change gives for each byte of p and of its mask.
func byMask(p netip.Prefix, change func(b, mask byte) byte) netip.Addr {
	bytes := p.Addr().AsSlice()
	for i, b := range bytes {
		bytes[i] = change(b, ^(byte(0xFF) >> max(p.Bits()-8*i, 0)))
	}
	addr, _ := netip.AddrFromSlice(bytes) // It has the length of p's.
	return addr
}

func ofMask(change func(b, mask byte) byte) kernel.Function {
	return ofNetwork(func(c *kernel.Call, p netip.Prefix) value.Value { return c.Text(addressText(byMask(p, change))) })
}

func setMaskLength(c *kernel.Call) (value.Value, error) {
	p, err := networkArg(c, 0)
	bits, longest := c.Args[1].Int, int64(p.Addr().BitLen())
	switch {
	case err != nil:
		return value.Value{}, err
	case bits == -1:
		bits = longest
	case bits < 0 || bits > longest:
		return value.Value{}, fmt.Errorf("invalid mask length: %d", bits)
	}
	return ofPrefix(c, netip.PrefixFrom(p.Addr(), int(bits))), nil
}

func mergeNetworks(c *kernel.Call) (value.Value, error) {
	a, errA := networkArg(c, 0)
	b, errB := networkArg(c, 1)
	if err := errors.Join(errA, errB); err != nil {
		return value.Value{}, err
	}
	if family(a) != family(b) {
		return value.Value{}, errors.New("cannot merge addresses from different families")
	}
	for a.Bits() > b.Bits() || !a.Contains(b.Addr()) {
		a = netip.PrefixFrom(a.Addr(), a.Bits()-1)
	}
	return ofPrefix(c, a), nil
}

// networkKey writes the family, the network, the length of the mask, and the whole address.
func networkKey(c *kernel.Call, p netip.Prefix) value.Value {
	key := append([]byte{family(p)}, p.Masked().Addr().AsSlice()...)
	return c.Text(string(append(append(key, byte(p.Bits())), p.Addr().AsSlice()...)))
}

// maskLength reads that of a key.
func maskLength(key string) int { return int(key[len(key)/2]) }

// holds reports whether the network of the key a has all of b's.
func holds(a, b string) bool {
	bits := maskLength(a)
	last := 1 + bits/8
	return bits <= maskLength(b) && a[:last] == b[:last] && (a[last]^b[last])>>(8-bits%8) == 0
}

func strictlyHolds(a, b string) bool { return maskLength(a) < maskLength(b) && holds(a, b) }
