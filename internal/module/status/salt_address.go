package status

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyip"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/resolver"
)

func addressFunctions() []*module.Module {
	return []*module.Module{
		module.Function("network.calc_net ip_addr netmask", "Return the network that an address is in.", calcNet),
		module.Function("network.convert_cidr cidr", "Return a network's address, netmask and broadcast address.", convertCIDR),
		ofAddress("network.is_private", "Return whether an address is in a range that is not public.",
			func(ip netip.Addr) any { return pyip.IsPrivate(ip) }),
		ofAddress("network.is_loopback", "Return whether an address is a loopback address.", func(ip netip.Addr) any { return ip.IsLoopback() }),
		ofAddress("network.reverse_ip", "Return the name of an address's PTR record.", reverseName),
		ofAddress("network.iphexval", "Return an address in hexadecimal.", func(ip netip.Addr) any { return fmt.Sprintf("%X", ip.AsSlice()) }),
		module.Function("dnsutil.A host nameserver", "Return the IPv4 addresses of a name.", lookUp("ip4")),
		module.Function("dnsutil.AAAA host nameserver", "Return the IPv6 addresses of a name.", lookUp("ip6")),
		module.Function("dig.A host nameserver", "The same as dnsutil.A.", lookUp("ip4")),
		module.Function("dig.AAAA host nameserver", "The same as dnsutil.AAAA.", lookUp("ip6")),
		module.Function("dnsutil.check_ip ip_addr", "Return whether a text is an address or a network.", checkIP),
		module.Function("dig.check_ip ip_addr", "The same as dnsutil.check_ip.", checkIP),
	}
}

type ipArgs struct {
	Address string `arg:"ip_addr,required" alias:"ip,addr" doc:"The address."`
}

func ofAddress(name, summary string, answer func(netip.Addr) any) *module.Module {
	return module.Function(name+" ip_addr", summary, func(_ context.Context, _ *module.Call, args *ipArgs) (any, error) {
		ip, err := netip.ParseAddr(args.Address)
		if err != nil {
			return nil, fmt.Errorf("%q is not an IP address", args.Address)
		}
		return answer(ip), nil
	})
}

func checkIP(_ context.Context, _ *module.Call, args *ipArgs) (any, error) {
	_, err := pyip.Parse(args.Address)
	return err == nil, nil
}

func reverseName(ip netip.Addr) any {
	labels, zone := strings.Split(ip.String(), "."), ".in-addr.arpa"
	if ip.Is6() {
		labels, zone = strings.Split(fmt.Sprintf("%x", ip.AsSlice()), ""), ".ip6.arpa"
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

type calcNetArgs struct {
	ipArgs
	Netmask string `arg:"netmask" doc:"Its netmask or prefix length, unless it has one after a slash."`
}

func calcNet(_ context.Context, _ *module.Call, args *calcNetArgs) (any, error) {
	network, err := pyip.Parse(strings.TrimSuffix(args.Address+"/"+args.Netmask, "/"))
	return network.Masked().String(), err
}

func convertCIDR(_ context.Context, _ *module.Call, args *subnetArgs) (any, error) {
	network, err := pyip.Parse(args.Subnet)
	if err != nil {
		return nil, err
	}
	return value.DictOf("network", network.Masked().Addr().String(), "netmask", pyip.Netmask(network).String(),
		"broadcast", pyip.Broadcast(network).String()), nil
}

type lookUpArgs struct {
	Name   string `arg:"host,required" doc:"The name."`
	Server string `arg:"nameserver" doc:"The server to ask, in place of the host's own."`
}

const dnsPort = 53

// lookUp returns an empty list for a name that does not exist. A server that does not answer is an
// error, so that a template does not write an empty list by mistake.
func lookUp(family string) func(context.Context, *module.Call, *lookUpArgs) (any, error) {
	return func(ctx context.Context, _ *module.Call, args *lookUpArgs) (any, error) {
		addresses, err := args.addresses(ctx, family)
		if fault, isDNS := errors.AsType[*net.DNSError](err); err != nil && (!isDNS || !fault.IsNotFound) {
			return nil, err
		}
		// Servers rotate their answers, which would change a rendered file at every run.
		slices.SortFunc(addresses, netip.Addr.Compare)
		var texts []string
		for _, ip := range slices.Compact(addresses) {
			ip = ip.Unmap()
			if ip.Is4() == (family == "ip4") {
				texts = append(texts, ip.String())
			}
		}
		return texts, nil
	}
}

func (a *lookUpArgs) addresses(ctx context.Context, family string) ([]netip.Addr, error) {
	if a.Server == "" {
		return resolver.Lookup(ctx, a.Name)
	}
	other := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return resolver.Dial(ctx, new(net.Dialer), network, net.JoinHostPort(a.Server, strconv.Itoa(dnsPort)))
	}}
	return other.LookupNetIP(ctx, family, a.Name)
}
