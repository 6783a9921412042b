// Package pyip reads and classifies IP addresses as Python's module ipaddress does, which Salt uses.
package pyip

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Parse reads an address, which may have a prefix length or a netmask after a slash. Without one it is a network of its own.
func Parse(text string) (netip.Prefix, error) {
	host, network, hasNetwork := strings.Cut(text, "/")
	address, err := netip.ParseAddr(host)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is not an address, or a subnet such as 192.0.2.0/24", text)
	}
	if !hasNetwork {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}
	if mask, err := netip.ParseAddr(network); err == nil && mask.Is4() && address.Is4() {
		if ones, total := net.IPMask(mask.AsSlice()).Size(); total > 0 {
			network = strconv.Itoa(ones)
		}
	}
	prefix, err := netip.ParsePrefix(host + "/" + network)
	if err != nil {
		return prefix, fmt.Errorf("%q is not a subnet such as 192.0.2.0/24", text)
	}
	return prefix, nil
}

// Netmask returns a network's mask as an address.
func Netmask(network netip.Prefix) netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask
}

// Broadcast returns a network's last address.
func Broadcast(network netip.Prefix) netip.Addr {
	octets := network.Addr().AsSlice()
	for i, mask := range Netmask(network).AsSlice() {
		octets[i] |= ^mask
	}
	last, _ := netip.AddrFromSlice(octets)
	return last
}

// IsPrivate is true of every range that IANA sets aside, where Go's method knows only those for private networks.
func IsPrivate(address netip.Addr) bool {
	return Within(address, `0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31 192.0.2.0/24
		192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
		::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 fc00::/7 fe80::/10`)
}

// Within reports whether an address is in one of some networks, which are constants with spaces between.
func Within(address netip.Addr, networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(network string) bool { return netip.MustParsePrefix(network).Contains(address) })
}
