package status

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyip"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/facts"
)

type interfaces []facts.Interface

func interfaceFunctions() []*module.Module {
	const order = " interface include_loopback cidr type"
	return []*module.Module{
		interfaceFunction("network.interfaces", "Describe the network interfaces.", interfaces.describe),
		interfaceFunction("network.ip_addrs"+order, "Return the host's IPv4 addresses.", addresses(netip.Addr.Is4)),
		interfaceFunction("network.ipaddrs"+order, "The same as network.ip_addrs.", addresses(netip.Addr.Is4)),
		interfaceFunction("network.ip_addrs6"+order, "Return the host's IPv6 addresses.", addresses(netip.Addr.Is6)),
		interfaceFunction("network.ipaddrs6"+order, "The same as network.ip_addrs6.", addresses(netip.Addr.Is6)),
		interfaceFunction("network.subnets interfaces", "Return the host's IPv4 subnets.", subnets(netip.Addr.Is4)),
		interfaceFunction("network.subnets6 interfaces", "Return the host's IPv6 subnets.", subnets(netip.Addr.Is6)),
		interfaceFunction("network.in_subnet cidr", "Return whether the host has an address in a subnet.", interfaces.inSubnet),
		interfaceFunction("network.hw_addr iface", "Return an interface's hardware address.", ofOne(func(i facts.Interface) any { return i.MAC })),
		interfaceFunction("network.hwaddr iface", "The same as network.hw_addr.", ofOne(func(i facts.Interface) any { return i.MAC })),
		interfaceFunction("network.interface iface", "Describe an interface's IPv4 addresses.", ofOne(func(i facts.Interface) any {
			items, _ := value.Items(describe(i).Get("inet"))
			return items
		})),
		interfaceFunction("network.interface_ip iface", "Return an interface's first IPv4 address.", ofOne(firstIPv4)),
	}
}

func interfaceFunction[A any](signature, summary string, answer func(interfaces, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, _ *module.Call, args *A) (any, error) {
		all, err := facts.Interfaces(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot list the network interfaces: %w", err)
		}
		return answer(all, args)
	})
}

func (all interfaces) describe(*struct{}) (any, error) {
	described := value.NewDict(len(all))
	for _, i := range all {
		described.Set(i.Name, describe(i))
	}
	return described, nil
}

func describe(i facts.Interface) *value.Dict {
	d := value.DictOf("up", i.Up, "hwaddr", i.MAC)
	for _, a := range i.Addresses {
		kind, entry := "inet6", value.DictOf("address", a.Addr().String(), "prefixlen", strconv.Itoa(a.Bits()), "scope", a.Scope)
		if a.Addr().Is4() {
			kind, entry = "inet", value.DictOf("address", a.Addr().String(), "netmask", pyip.Netmask(a.Prefix).String(), "broadcast", nil, "label", a.Label)
		}
		if a.Broadcast.IsValid() {
			entry.Set("broadcast", a.Broadcast.String())
		}
		if a.Secondary {
			entry.Set("type", kind)
			kind = "secondary"
		}
		earlier, _ := value.Items(d.Get(kind))
		d.Set(kind, value.NewList(append(earlier, entry)...))
	}
	return d
}

// named returns the interfaces with the given names, or all if there are none.
func (all interfaces) named(names ...string) (interfaces, error) {
	if len(names) == 0 {
		return all, nil
	}
	var chosen interfaces
	for _, name := range names {
		at := slices.IndexFunc(all, func(i facts.Interface) bool { return i.Name == name })
		if at < 0 {
			known := make([]string, len(all))
			for j, i := range all {
				known[j] = i.Name
			}
			return nil, fmt.Errorf(`Interface "%s" not in available interfaces: "%s"`, name, strings.Join(known, `", "`))
		}
		chosen = append(chosen, all[at])
	}
	return chosen, nil
}

// prefixes returns the addresses that keep accepts, in order.
func (all interfaces) prefixes(keep func(netip.Addr) bool) (kept []netip.Prefix) {
	for _, i := range all {
		for _, a := range i.Addresses {
			if keep(a.Addr()) {
				kept = append(kept, a.Prefix)
			}
		}
	}
	slices.SortFunc(kept, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) })
	return kept
}

type interfaceArgs struct {
	Name string `arg:"iface,required" doc:"The interface's name."`
}

func ofOne(answer func(facts.Interface) any) func(interfaces, *interfaceArgs) (any, error) {
	return func(all interfaces, args *interfaceArgs) (any, error) {
		chosen, err := all.named(args.Name)
		if err != nil {
			return nil, err
		}
		return answer(chosen[0]), nil
	}
}

func firstIPv4(i facts.Interface) any {
	for _, a := range i.Addresses {
		if a.Addr().Is4() {
			return a.Addr().String()
		}
	}
	return ""
}

type addressArgs struct {
	Interfaces []string `arg:"interface" doc:"Only these interfaces."`
	Loopback   bool     `arg:"include_loopback" doc:"Include loopback addresses."`
	Subnet     string   `arg:"cidr" doc:"Only addresses in this subnet."`
	Type       string   `arg:"type" choices:"public,private" doc:"Only addresses of this kind."`
}

func addresses(inFamily func(netip.Addr) bool) func(interfaces, *addressArgs) (any, error) {
	return func(all interfaces, args *addressArgs) (any, error) {
		chosen, err := all.named(args.Interfaces...)
		var subnet netip.Prefix
		if err == nil && args.Subnet != "" {
			subnet, err = pyip.Parse(args.Subnet)
		}
		var found []string
		for _, prefix := range chosen.prefixes(inFamily) {
			ip := prefix.Addr()
			isPublic := !pyip.IsPrivate(ip)
			if (args.Loopback || !ip.IsLoopback()) && (args.Subnet == "" || subnet.Contains(ip)) && (args.Type == "" || isPublic == (args.Type == "public")) {
				found = append(found, ip.String())
			}
		}
		return slices.Compact(found), err
	}
}

type subnetsArgs struct {
	Interfaces []string `arg:"interfaces" doc:"Only these interfaces."`
}

func subnets(inFamily func(netip.Addr) bool) func(interfaces, *subnetsArgs) (any, error) {
	return func(all interfaces, args *subnetsArgs) (any, error) {
		chosen, err := all.named(args.Interfaces...)
		var found []string
		for _, prefix := range chosen.prefixes(inFamily) {
			if subnet := prefix.Masked().String(); !prefix.Addr().IsLoopback() && !slices.Contains(found, subnet) {
				found = append(found, subnet)
			}
		}
		return found, err
	}
}

type subnetArgs struct {
	Subnet string `arg:"cidr,required" doc:"The subnet, such as 192.0.2.0/24."`
}

func (all interfaces) inSubnet(args *subnetArgs) (any, error) {
	subnet, err := pyip.Parse(args.Subnet)
	return len(all.prefixes(subnet.Contains)) > 0, err
}
