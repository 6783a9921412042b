package filters

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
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
		"ipwrap": simple(wrap),
	}
}

// parseAddress reads an address with or without a network, and spells it the
// usual way. Its length is 0 if v is no address.
func parseAddress(v any) (spelt string, bits int) {
	host, network, hasNetwork := strings.Cut(value.Str(v), "/")
	address, err := netip.ParseAddr(host)
	if err != nil {
		return "", 0
	}
	if !hasNetwork {
		return address.String(), address.BitLen()
	}
	if mask, err := netip.ParseAddr(network); err == nil && mask.Is4() && address.Is4() {
		if ones, total := net.IPMask(mask.AsSlice()).Size(); total > 0 {
			network = fmt.Sprint(ones)
		}
	}
	prefix, err := netip.ParsePrefix(host + "/" + network)
	if err != nil {
		return "", 0
	}
	return prefix.String(), address.BitLen()
}

func isAddress(lengths ...int) jinja.Filter {
	return simple(func(input any) (bool, error) {
		_, bits := parseAddress(input)
		return slices.Contains(lengths, bits), nil
	})
}

// keepAddresses gives those of a list that are addresses, IPv4 first. For one value it gives that, or None.
func keepAddresses(lengths ...int) jinja.Filter {
	return simple(func(input any) (any, error) {
		items, isList := value.Items(input)
		if !isList {
			items = []any{input}
		}
		kept := value.NewList()
		for _, length := range lengths {
			for _, item := range items {
				if spelt, bits := parseAddress(item); bits == length {
					kept.Append(spelt)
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
	})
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
