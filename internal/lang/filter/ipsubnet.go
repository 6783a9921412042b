package filter

import (
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func subnetFilters() filters {
	return filters{
		"ipsubnet": jinja.NewFilter("query='', index='x'", subnet),
		"ipmath": withOffset("amount", func(n ipNet, amount *big.Int) (any, error) {
			if moved := offsetFrom(n.Addr(), amount); moved.IsValid() {
				return addressText(moved), nil
			}
			return nil, fmt.Errorf("there is no address %d away from %s", amount, n.Addr())
		}),
		"nthhost": withOffset("query", func(n ipNet, index *big.Int) (any, error) {
			if address, inside := n.nth(index); inside {
				return addressText(address), nil
			}
			return false, nil
		}),
		"next_nth_usable":     withOffset("offset", func(n ipNet, offset *big.Int) (any, error) { return n.stepUsable(offset), nil }),
		"previous_nth_usable": withOffset("offset", func(n ipNet, offset *big.Int) (any, error) { return n.stepUsable(offset.Neg(offset)), nil }),
		"network_in_network": onNetwork("test", func(c *jinja.Call, n ipNet) (any, error) {
			other, ok := parseIPNet(c.Args[0], 0)
			return ok && n.includes(other), nil
		}),
		"network_in_usable": onNetwork("test", func(c *jinja.Call, n ipNet) (any, error) {
			other, ok := parseIPNet(c.Args[0], 0)
			first, last := n.usable()
			return ok && !other.first().Less(first) && !last.Less(other.last()), nil
		}),
		"ip4_hex": onNetwork("delimiter=''", func(c *jinja.Call, n ipNet) (any, error) {
			if !n.Addr().Is4() {
				return nil, fmt.Errorf("%s is not an IPv4 address", n.text)
			}
			return strings.ReplaceAll(fmt.Sprintf("% x", n.Addr().AsSlice()), " ", c.Text(0)), nil
		}),
		"reduce_on_network": onItems("network", func(c *jinja.Call, items []any) (any, error) {
			network, err := requireIPNet(c.Args[0])
			return value.NewList(slices.DeleteFunc(slices.Clone(items), func(item any) bool {
				n, ok := parseIPNet(item, 0)
				return !ok || !network.includes(n)
			})...), err
		}),
		"cidr_merge": onItems("action='merge'", mergeNetworks),
	}
}

func requireIPNet(v any) (ipNet, error) {
	n, ok := parseIPNet(v, 0)
	if !ok {
		return n, fmt.Errorf("You must pass a valid IP address or network; %s is invalid", value.Repr(v))
	}
	return n, nil
}

func onNetwork(parameters string, run func(*jinja.Call, ipNet) (any, error)) jinja.Filter {
	return jinja.NewFilter(parameters, func(c *jinja.Call, input any) (any, error) {
		n, err := requireIPNet(input)
		if err != nil {
			return nil, err
		}
		return run(c, n)
	})
}

func withOffset(parameter string, run func(ipNet, *big.Int) (any, error)) jinja.Filter {
	return onNetwork(parameter, func(c *jinja.Call, n ipNet) (any, error) {
		offset, ok := new(big.Int).SetString(value.Str(c.Args[0]), 10)
		if !ok {
			return nil, fmt.Errorf("%s must be an integer, not %s", parameter, value.Repr(c.Args[0]))
		}
		return run(n, offset)
	})
}

func subnet(c *jinja.Call, input any) (any, error) {
	n, ok := parseIPNet(input, 0)
	query := value.Str(c.Args[0])
	switch {
	case !ok:
		return false, nil
	case query == "":
		return n.withLength(n.first()), nil
	case !isDigits(query):
		outer, err := requireIPNet(query)
		if err != nil || !outer.includes(n) {
			return nil, errors.Join(err, fmt.Errorf("%s is not in the subnet %s", n.text, query))
		}
		position := new(big.Int).Sub(numberOf(n.first()), numberOf(outer.first()))
		return position.Rsh(position, uint(n.hostBits())).Add(position, big.NewInt(1)).String(), nil
	}
	width := n.Addr().BitLen()
	bits := prefixLength(query, width)
	if bits < 0 || bits > width || n.hostBits() > 0 && bits < n.Bits() {
		return nil, fmt.Errorf("Requested subnet size of %s is invalid", query)
	}
	index, indexed := new(big.Int).SetString(value.Str(c.Args[1]), 10)
	if n.hostBits() == 0 {
		return supernet(n, bits, index), nil
	}
	if !indexed {
		return powerOfTwo(bits - n.Bits()).String(), nil
	}
	if address, inside := n.nth(index.Lsh(index, uint(width-bits))); inside {
		return netip.PrefixFrom(address, bits).String(), nil
	}
	return false, nil
}

// supernet picks from the networks that hold an address, from the given length down to the smallest.
func supernet(n ipNet, bits int, index *big.Int) any {
	width, chosen := int64(n.Addr().BitLen()), int64(bits)
	if index != nil {
		chosen += index.Int64()
		if index.Sign() < 0 {
			chosen = width + index.Int64()
		}
	}
	if chosen < int64(bits) || chosen >= width {
		return false
	}
	return netip.PrefixFrom(n.Addr(), int(chosen)).Masked().String()
}

func mergeNetworks(c *jinja.Call, items []any) (_ any, err error) {
	networks := make([]ipNet, len(items))
	for i, item := range items {
		networks[i], err = requireIPNet(item)
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(networks, func(a, b ipNet) int { return a.Masked().Compare(b.Masked()) })
	switch c.Text(0) {
	case "span":
		return span(networks)
	case "merge":
		list := value.NewList()
		for _, n := range joinNeighbours(networks) {
			list.Append(n.String())
		}
		return list, nil
	}
	return nil, fmt.Errorf("invalid action '%s': use merge or span", c.Text(0))
}

func (n ipNet) parent() ipNet { return ipNet{Prefix: netip.PrefixFrom(n.Addr(), n.Bits()-1).Masked()} }

func joinNeighbours(sorted []ipNet) (joined []ipNet) {
	for _, n := range sorted {
		if top := len(joined) - 1; top >= 0 && joined[top].includes(n) {
			joined[top].Prefix = joined[top].Masked()
			continue
		}
		for len(joined) > 0 && n.Bits() > 0 && joined[len(joined)-1].parent() == n.parent() {
			n = n.parent()
			joined = joined[:len(joined)-1]
		}
		joined = append(joined, n)
	}
	return joined
}

func span(networks []ipNet) (any, error) {
	if len(networks) == 0 {
		return nil, nil
	}
	all := networks[0]
	for _, n := range networks {
		if n.version() != all.version() {
			return nil, errors.New("no network spans both IPv4 and IPv6 addresses")
		}
		for !all.includes(n) {
			all = all.parent()
		}
	}
	return all.String(), nil
}
