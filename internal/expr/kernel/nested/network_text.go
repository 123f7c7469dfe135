package nested

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/mediator/mediator/internal/expr/kernel"
	"github.com/mediator/mediator/internal/value"
)

func isCIDR(t value.Type) bool { return t.Name == "cidr" }

// parseNetwork reads PostgreSQL's text for an inet or a cidr, as t says.
func parseNetwork(text string, t value.Type) (p netip.Prefix, _ error) {
	switch {
	case strings.Contains(text, ":"):
		p = parseIPv6(text)
	case isCIDR(t) && strings.HasPrefix(strings.ToLower(text), "0x"):
		return p, kernel.Unsupportedf("a cidr in hexadecimal is not supported: %.80q", text)
	default:
		p = parseIPv4(text, isCIDR(t))
	}
	switch {
	case !p.IsValid():
		return p, fmt.Errorf("invalid input syntax for type %s: %.80q", t, text)
	case isCIDR(t) && p != p.Masked():
		return p, fmt.Errorf("invalid cidr value: %.80q has bits set to the right of its mask", text)
	}
	return p, nil
}

// parseIPv6 gives an invalid Prefix for a mistake.
func parseIPv6(text string) netip.Prefix {
	if !strings.Contains(text, "/") {
		text += "/128"
	}
	p, _ := netip.ParsePrefix(text) // The result tells.
	return p
}

// parseIPv4 gives an invalid Prefix for a mistake. Unlike netip, PostgreSQL takes leading
// zeros, and lets the last bytes be left out.
func parseIPv4(text string, cidr bool) netip.Prefix {
	address, mask, hasMask := strings.Cut(text, "/")
	if !cidr {
		address = strings.TrimSuffix(address, ".")
	}
	var bytes [4]byte
	given := 0
	for digits := range strings.SplitSeq(address, ".") {
		n, err := strconv.ParseUint(digits, 10, 8)
		if err != nil || given == len(bytes) {
			return netip.Prefix{}
		}
		bytes[given] = byte(n)
		given++
	}
	bits := 32
	if hasMask {
		n, err := strconv.ParseUint(mask, 10, 8)
		if err != nil {
			return netip.Prefix{}
		}
		bits = int(n)
	} else if cidr {
		bits = classfulBits(bytes[0], given)
	}
	if !cidr && bits/8 > given {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(netip.AddrFrom4(bytes), bits)
}

// classfulBits is the length of the mask of a cidr that names none. It follows from the class
// of the first byte, and covers the bytes that were given.
func classfulBits(first byte, given int) int {
	bytes := 1
	switch {
	case first == 224 && given == 1:
		return 4
	case first >= 240:
		bytes = 4
	case first >= 224:
	case first >= 192:
		bytes = 3
	case first >= 128:
		bytes = 2
	}
	return 8 * max(bytes, given)
}

// addressText differs from netip's for ::1.2.3.4, which that writes in hexadecimal.
func addressText(a netip.Addr) string {
	if b := a.As16(); [12]byte(b[:12]) == [12]byte{} && b[12]|b[13] != 0 {
		return "::" + netip.AddrFrom4([4]byte(b[12:])).String()
	}
	return a.String()
}

func prefixText(p netip.Prefix) string { return addressText(p.Addr()) + "/" + strconv.Itoa(p.Bits()) }
