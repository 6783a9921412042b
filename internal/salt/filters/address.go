package filters

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyip"
	"example.com/drover/internal/lang/value"
)

// The lengths of addresses, in bits.
const (
	ipv4 = 32
	ipv6 = 128
)

func addressFilters() table {
	return table{
		"ipaddr": keepAddresses(ipv4, ipv6), "ipv4": keepAddresses(ipv4), "ipv6": keepAddresses(ipv6),
		"is_ip": isAddress(ipv4, ipv6), "is_ipv4": isAddress(ipv4), "is_ipv6": isAddress(ipv6),
		"ipwrap":             simple(wrap),
		"ip_host":            ofNetworks(func(network netip.Prefix) (any, error) { return network.String(), nil }),
		"network_size":       ofNetworks(func(network netip.Prefix) (any, error) { return value.Int(sizeOf(network)), nil }),
		"network_hosts":      ofNetworks(hostsOf),
		"filter_by_networks": jinja.NewFilter("networks", filterByNetworks),
	}
}

// parseAddress reads an address with or without a network, and spells it the
// usual way. Its length is 0 if v is no address.
func parseAddress(v any) (spelt string, bits int) {
	network, err := pyip.Parse(value.Str(v))
	switch {
	case err != nil:
		return "", 0
	case strings.Contains(value.Str(v), "/"):
		return network.String(), network.Addr().BitLen()
	}
	return netip.MustParseAddr(value.Str(v)).String(), network.Addr().BitLen() // it keeps a zone
}

// isOfKinds reports whether an address is of all the kinds that options names.
func isOfKinds(spelt string, options any) bool {
	network, _ := pyip.Parse(spelt) // parseAddress has read it
	ip := network.Addr()
	isGlobal := !pyip.IsPrivate(ip) && !pyip.Within(ip, "100.64.0.0/10")
	kinds := map[string]bool{
		"private": pyip.IsPrivate(ip), "global": isGlobal, "public": isGlobal, "loopback": ip.IsLoopback(), "lo": ip.IsLoopback(),
		"link_local": ip.IsLinkLocalUnicast(), "link-local": ip.IsLinkLocalUnicast(), "ll": ip.IsLinkLocalUnicast(),
		"multicast": ip.IsMulticast(), "unspecified": ip.IsUnspecified(),
		"site_local": pyip.Within(ip, "fec0::/10"), "site-local": pyip.Within(ip, "fec0::/10"), "sl": pyip.Within(ip, "fec0::/10"),
		"reserved": pyip.Within(ip, "240.0.0.0/4") || ip.Is6() && !pyip.Within(ip, "2000::/3 fc00::/7 fe80::/9 ff00::/8"),
	}
	if options == nil {
		return true
	}
	for _, option := range value.AsList(options) {
		for kind := range strings.SplitSeq(value.Str(option), ",") {
			if kind = strings.TrimSpace(kind); kind != "" && !kinds[kind] {
				return false
			}
		}
	}
	return true
}

func isAddress(lengths ...int) jinja.Filter {
	return jinja.NewFilter("options=None", func(c *jinja.Call, input any) (any, error) {
		spelt, bits := parseAddress(input)
		return slices.Contains(lengths, bits) && isOfKinds(spelt, c.Args[0]), nil
	})
}

// convertAddresses converts those of a list that are addresses, IPv4 first. For one value it gives one, or None.
func convertAddresses(input, options any, lengths []int, convert func(spelt string) (any, error)) (any, error) {
	items, isList := value.Items(input)
	if !isList {
		items = []any{input}
	}
	kept := value.NewList()
	for _, length := range lengths {
		for _, item := range items {
			if spelt, bits := parseAddress(item); bits == length && isOfKinds(spelt, options) {
				converted, err := convert(spelt)
				if err != nil {
					return nil, err
				}
				kept.Append(converted)
			}
		}
	}
	switch {
	case isList:
		return kept, nil
	case len(kept.Items) == 0:
		return nil, nil
	}
	return kept.Items[0], nil
}

func keepAddresses(lengths ...int) jinja.Filter {
	return jinja.NewFilter("options=None", func(c *jinja.Call, input any) (any, error) {
		return convertAddresses(input, c.Args[0], lengths, func(spelt string) (any, error) { return spelt, nil })
	})
}

func ofNetworks(convert func(netip.Prefix) (any, error)) jinja.Filter {
	return jinja.NewFilter("options=None, version=None", func(c *jinja.Call, input any) (any, error) {
		lengths := map[string][]int{"None": {ipv4, ipv6}, "4": {ipv4}, "6": {ipv6}}[c.Text(1)]
		return convertAddresses(input, c.Args[0], lengths, func(spelt string) (any, error) {
			network, _ := pyip.Parse(spelt) // parseAddress has read it
			return convert(network)
		})
	})
}

func sizeOf(network netip.Prefix) *big.Int {
	return new(big.Int).Lsh(big.NewInt(1), uint(network.Addr().BitLen()-network.Bits()))
}

// hostsOf leaves out the network's own address and IPv4's broadcast address, unless there would be no others.
func hostsOf(network netip.Prefix) (any, error) {
	size := sizeOf(network)
	if size.Cmp(big.NewInt(jinja.MaxItems)) > 0 {
		return nil, fmt.Errorf("%s has more than the limit of %d hosts", network, jinja.MaxItems)
	}
	var hosts []string
	for ip := network.Masked().Addr(); network.Contains(ip); ip = ip.Next() {
		hosts = append(hosts, ip.String())
	}
	if len(hosts) > 2 && network.Addr().Is4() {
		hosts = hosts[1 : len(hosts)-1]
	} else if len(hosts) > 2 {
		hosts = hosts[1:]
	}
	return value.Strings(hosts), nil
}

func filterByNetworks(c *jinja.Call, input any) (_ any, err error) {
	if c.Args[0] == nil {
		return input, nil
	}
	parse := func(v any) netip.Prefix {
		network, fault := pyip.Parse(value.Str(v))
		err = cmp.Or(err, fault)
		return network
	}
	keep := func(addresses any) any {
		kept := value.NewList()
		for _, address := range value.AsList(addresses) {
			for _, network := range value.AsList(c.Args[0]) {
				if parse(network).Contains(parse(address).Addr()) {
					kept.Append(address)
				}
			}
		}
		return kept
	}
	if jinja.IsMapping(input) {
		input = value.WithEntries(input, keep)
	} else {
		input = keep(input)
	}
	return input, err
}

// wrap puts IPv6 addresses in brackets.
func wrap(input any) (any, error) {
	if items, isList := value.Items(input); isList {
		wrapped := value.NewList()
		for _, item := range items {
			one, err := wrap(item)
			if err != nil {
				return nil, err
			}
			wrapped.Append(one)
		}
		return wrapped, nil
	}
	spelt, bits := parseAddress(input)
	switch {
	case bits != ipv6:
		return input, nil
	case strings.Contains(spelt, "/"):
		return nil, errors.New("it takes addresses, not networks")
	}
	return "[" + spelt + "]", nil
}
