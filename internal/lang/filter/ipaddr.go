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

// addressFilters returns the filters of ansible.utils for IP and MAC addresses,
// under the names that they have had.
func addressFilters() filters {
	all := filters{}
	for name, filter := range merged(subnetFilters(), macFilters(), filters{
		"ipaddr": jinja.NewFilter("query='', version=False, alias='ipaddr'", func(c *jinja.Call, input any) (any, error) {
			version, _ := c.Args[1].(int64)
			return queryAddresses(input, c.Args[0], int(version))
		}),
		"ipv4":   jinja.NewFilter("query=''", func(c *jinja.Call, input any) (any, error) { return queryAddresses(input, c.Args[0], 4) }),
		"ipv6":   jinja.NewFilter("query=''", func(c *jinja.Call, input any) (any, error) { return queryAddresses(input, c.Args[0], 6) }),
		"ipwrap": jinja.NewFilter("query=''", wrapAddresses),
	}) {
		for _, collection := range []string{"", "ansible.utils.", "ansible.netcommon."} {
			all[collection+name] = filter
		}
	}
	return all
}

// eachAddress applies f to one value or, if it is a list, to each item.
func eachAddress(input any, f func(any) (any, error)) (any, error) {
	if _, isText := input.(string); isText || isNumber(input) || typeInQuery(input) == "boolean" {
		return f(input)
	}
	items, err := jinja.Iterate(input)
	if err != nil || jinja.IsMapping(input) {
		return nil, errors.Join(jinja.Defined(input), fmt.Errorf("the input must be a string, a number or a list, not %s", value.TypeName(input)))
	}
	return mapInQuery(value.NewList(items...), f)
}

// queryAddresses answers False for what is not an address, and leaves that out of a list.
func queryAddresses(input, query any, version int) (any, error) {
	answer, err := eachAddress(input, func(v any) (any, error) {
		if _, nested := value.Items(v); nested {
			return queryAddresses(v, query, version)
		}
		n, ok := parseIPNet(v, version)
		if !ok || version != 0 && version != n.version() {
			return false, nil
		}
		return n.answer(query)
	})
	if list, isList := answer.(*value.List); isList {
		list.Items = slices.DeleteFunc(list.Items, func(item any) bool { return !value.Truthy(item) })
	}
	return answer, err
}

func wrapAddresses(c *jinja.Call, input any) (any, error) {
	return eachAddress(input, func(v any) (any, error) {
		if found, err := queryAddresses(v, c.Args[0], 0); err != nil || !value.Truthy(found) {
			return v, nil
		}
		return queryAddresses(v, "wrap", 0)
	})
}

func onlyIf(holds bool, answer any) any {
	if holds {
		return answer
	}
	return nil
}

func (n ipNet) answer(query any) (any, error) {
	name := value.Str(query)
	if query == nil || query == false {
		name = ""
	}
	if index, isIndex := new(big.Int).SetString(name, 10); isIndex {
		address, inside := n.nth(index)
		switch {
		case n.hostBits() == 0 && !n.hasLength:
			name = ""
		case n.hostBits() == 0:
			return n.String(), nil
		case !inside:
			return false, nil
		default:
			return n.withLength(address), nil
		}
	}
	for _, answers := range []func(string) (any, bool){n.part, n.asHost, n.selected, n.converted} {
		if answer, known := answers(name); known {
			return answer, nil
		}
	}
	if slices.Contains(strings.Fields("first_usable last_usable next_usable previous_usable range_usable peer"), name) {
		return n.neighbour(name)
	}
	if network, ok := parseIPNet(name, 0); ok {
		return onlyIf(network.includes(n), n.text), nil
	}
	return nil, fmt.Errorf("unknown filter type: %s", name)
}

// part answers the queries that describe the address or its network.
func (n ipNet) part(query string) (any, bool) {
	network := addressText(n.first())
	switch query {
	case "":
		if !n.hasLength {
			return addressText(n.Addr()), true
		}
		return n.String(), true
	case "bool":
		return true, true
	case "cidr":
		return n.String(), true
	case "network", "network_id":
		return network, true
	case "subnet", "network/prefix":
		return n.withLength(n.first()), true
	case "net":
		return onlyIf(n.isNetwork(), n.String()), true
	case "broadcast":
		return onlyIf(n.hostBits() > 1, addressText(n.last())), true
	case "netmask":
		return addressText(n.netmask()), true
	case "hostmask", "wildcard":
		return addressText(n.hostmask()), true
	case "network_netmask":
		return network + " " + addressText(n.netmask()), true
	case "network_wildcard":
		return network + " " + addressText(n.hostmask()), true
	case "prefix":
		return int64(n.Bits()), true
	case "version":
		return int64(n.version()), true
	case "size":
		return value.Int(n.size()), true
	case "size_usable":
		if n.hostBits() < 2 {
			return int64(2 * n.hostBits()), true
		}
		return value.Int(new(big.Int).Sub(n.size(), big.NewInt(2))), true
	case "type":
		if n.isNetwork() {
			return "network", true
		}
		return "address", true
	}
	return nil, false
}

// asHost answers the queries that have no answer for a network's own address.
func (n ipNet) asHost(query string) (any, bool) {
	isHost := !n.isNetwork() || n.hostBits() == 1
	switch query {
	case "address", "ip":
		return onlyIf(isHost || n.Addr().Is6(), addressText(n.Addr())), true
	case "host":
		return onlyIf(isHost, n.String()), true
	case "ip/prefix":
		return onlyIf(isHost && n.hostBits() > 0, n.String()), true
	case "ip_netmask":
		return onlyIf(isHost && n.hostBits() > 0, addressText(n.Addr())+" "+addressText(n.netmask())), true
	case "address/prefix", "host/prefix", "hostnet", "gateway", "gw", "router":
		if !isHost || n.hostBits() > 1 && n.Addr() == n.last() {
			return false, true
		}
		return n.String(), true
	}
	return nil, false
}

// notGlobal is what IANA's registries of special addresses mark as not globally reachable.
const notGlobal = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 " +
	"198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 " +
	"::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10"

func (n ipNet) within(networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(network string) bool { return netip.MustParsePrefix(network).Contains(n.Addr()) })
}

// selected answers the queries that give back an address of some kind.
func (n ipNet) selected(query string) (any, bool) {
	switch query {
	case "private":
		return onlyIf(n.within(notGlobal), n.text), true
	case "public":
		return onlyIf(!n.within(notGlobal) && !n.Addr().IsMulticast(), n.text), true
	case "link-local":
		return onlyIf(n.within("169.254.0.0/16 fe80::/10"), n.text), true
	case "lo", "loopback":
		return onlyIf(n.within("127.0.0.0/8 ::1/128"), n.text), true
	case "multicast", "unicast":
		return onlyIf(n.Addr().IsMulticast() == (query == "multicast"), n.text), true
	}
	return nil, false
}

// converted answers the queries that spell the address in another way.
func (n ipNet) converted(query string) (any, bool) {
	address, raw := n.Addr(), n.Addr().AsSlice()
	switch query {
	case "int":
		if !n.hasLength {
			return value.Int(numberOf(address)), true
		}
		return fmt.Sprintf("%d/%d", numberOf(address), n.Bits()), true
	case "revdns":
		return reverseName(address), true
	case "wrap":
		if address.Is6() && n.hasLength {
			return fmt.Sprintf("[%s]/%d", addressText(address), n.Bits()), true
		} else if address.Is6() {
			return "[" + addressText(address) + "]", true
		}
	case "ipv4", "v4":
		if address.Is6() && (!n.within("::/96 ::ffff:0:0/96") || n.Bits() < 96) {
			return false, true
		} else if address.Is6() {
			return netip.PrefixFrom(netip.AddrFrom4([4]byte(raw[12:])), n.Bits()-96).String(), true
		}
	case "ipv6", "v6":
		if address.Is4() {
			return fmt.Sprintf("::ffff:%s/%d", address, n.Bits()+96), true
		}
	case "6to4":
		if address.Is4() && !n.isNetwork() && !address.IsMulticast() {
			return fmt.Sprintf("2002:%x:%x::1/48", raw[:2], raw[2:]), true
		} else if !n.within("2002::/16") {
			return false, true
		}
	default:
		return nil, false
	}
	return n.text, true
}

func reverseName(address netip.Addr) string {
	labels, zone := strings.Split(address.String(), "."), ".in-addr.arpa."
	if address.Is6() {
		labels, zone = strings.Split(fmt.Sprintf("%x", address.AsSlice()), ""), ".ip6.arpa."
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

// neighbour answers the queries for another address of the network.
func (n ipNet) neighbour(query string) (any, error) {
	if !n.hasLength {
		return nil, errors.New("Not a network address")
	}
	first, last := n.usable()
	switch query {
	case "next_usable":
		return n.stepUsable(big.NewInt(1)), nil
	case "previous_usable":
		return n.stepUsable(big.NewInt(-1)), nil
	case "peer":
		if n.hostBits() == 0 || n.hostBits() > 2 || n.Addr() != first && n.Addr() != last {
			return nil, fmt.Errorf("%s is not one end of a point-to-point network", n)
		}
		if n.Addr() == first {
			return addressText(last), nil
		}
		return addressText(first), nil
	}
	switch {
	case n.hostBits() == 0:
		return nil, nil
	case query == "first_usable":
		return addressText(first), nil
	case query == "last_usable":
		return addressText(last), nil
	}
	return addressText(first) + "-" + addressText(last), nil
}
