//go:build !linux

package facts

import (
	"context"
	"net"
	"net/netip"

	"example.com/drover/internal/lang/value"
)

func (h *host) readNetwork(ctx context.Context) (n network, err error) {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		kind := "ether"
		if i.Flags&net.FlagLoopback != 0 {
			kind = "loopback"
		}
		n.links = append(n.links, link{i.Name, value.DictOf(
			"device", i.Name, "macaddress", i.HardwareAddr.String(), "mtu", i.MTU, "active", i.Flags&net.FlagUp != 0, "type", kind,
		)})
		addrs, _ := i.Addrs()
		for _, a := range addrs {
			if prefix, err := netip.ParsePrefix(a.String()); err == nil {
				n.addresses = append(n.addresses, address{Prefix: prefix, device: i.Name, label: i.Name, scope: scopeOf(prefix.Addr())})
			}
		}
	}
	n.route4 = n.parseRoute(h.output(ctx, "route", "-n", "get", "default"), true)
	n.route6 = n.parseRoute(h.output(ctx, "route", "-n", "get", "-inet6", "default"), false)
	return n, err
}

func scopeOf(ip netip.Addr) string {
	switch {
	case ip.IsLoopback():
		return "host"
	case ip.IsLinkLocalUnicast():
		return "link"
	}
	return "global"
}

func (n network) parseRoute(text string, is4 bool) route {
	found := pairs(text, ":")
	r := route{device: found["interface"]}
	r.gateway, _ = netip.ParseAddr(found["gateway"])
	for _, a := range n.addresses {
		if a.device == r.device && a.Addr().Is4() == is4 && a.scope == "global" {
			r.source = a.Addr()
			break
		}
	}
	return r
}
