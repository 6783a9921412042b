package filter

import (
	"encoding/hex"
	"fmt"
	"math/big"
	"net/netip"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func macFilters() filters {
	filter := jinja.NewFilter("query='', alias='hwaddr'", formatMAC)
	return filters{"hwaddr": filter, "macaddr": filter, "slaac": jinja.NewFilter("query=''", slaac)}
}

// parseMAC takes six bytes in one, two, three or six groups, whose leading zeros may be left out.
func parseMAC(v any) (mac []byte, ok bool) {
	groups := strings.Split(strings.NewReplacer("-", ":", ".", ":").Replace(value.Str(v)), ":")
	width := 12 / len(groups)
	for i, group := range groups {
		if group != "" && len(groups) > 2 && len(group) < width {
			groups[i] = strings.Repeat("0", width-len(group)) + group
		}
		if len(groups[i]) != width || width%2 != 0 {
			return nil, false
		}
	}
	mac, err := hex.DecodeString(strings.Join(groups, ""))
	return mac, err == nil && len(mac) == 6
}

func formatMAC(c *jinja.Call, input any) (any, error) {
	query := c.Text(0)
	mac, ok := parseMAC(input)
	if !ok && (query == "" || query == "bool") {
		return nil, nil
	} else if !ok {
		return nil, fmt.Errorf("not a hardware address: %s", value.Str(input))
	}
	switch query {
	case "":
		return input, nil
	case "bool":
		return true, nil
	case "int":
		return new(big.Int).SetBytes(mac).Int64(), nil
	case "bare":
		return fmt.Sprintf("%X", mac), nil
	case "cisco":
		return fmt.Sprintf("%x.%x.%x", mac[:2], mac[2:4], mac[4:]), nil
	case "eui48", "win":
		return strings.ReplaceAll(fmt.Sprintf("% X", mac), " ", "-"), nil
	case "linux":
		return strings.ReplaceAll(fmt.Sprintf("% x", mac), " ", ":"), nil
	case "unix":
		return fmt.Sprintf("%x:%x:%x:%x:%x:%x", mac[0], mac[1], mac[2], mac[3], mac[4], mac[5]), nil
	case "pgsql", "postgresql", "psql":
		return fmt.Sprintf("%x:%x", mac[:3], mac[3:]), nil
	}
	return nil, fmt.Errorf("unknown filter type: %s", query)
}

// slaac gives the address that an interface makes of a network and its MAC address, as RFC 4291 says.
func slaac(c *jinja.Call, input any) (any, error) {
	n, isNetwork := parseIPNet(input, 0)
	mac, isMAC := parseMAC(c.Args[0])
	if !isNetwork || !isMAC || !n.Addr().Is6() {
		return false, nil
	}
	address := n.first().As16()
	copy(address[8:], []byte{mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
	return netip.AddrFrom16(address).String(), nil
}
