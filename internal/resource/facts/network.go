package facts

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// network is what the kernel says of its interfaces, whichever kernel it is.
type network struct {
	links     []link
	addresses []address
	// The default routes. Each is zero if there is none.
	route4, route6 route
	local          []netip.Prefix // delivered to this host
}

type link struct {
	name  string
	facts *value.Dict
}

type address struct {
	netip.Prefix
	device, label string // the label is an alias such as eth0:1, or the device
	broadcast     netip.Addr
	scope         string
	secondary     bool
}

type route struct {
	device          string
	gateway, source netip.Addr
}

func probeNetwork(ctx context.Context, h *host, f *findings) {
	n, err := h.readNetwork(ctx)
	if err != nil {
		f.warnf("the network probe: %v", err)
	}
	n.report(f)
}

func (n network) report(f *findings) {
	interfaces := value.NewDict(len(n.links))
	for _, l := range n.links {
		interfaces.Set(l.name, l.facts)
	}
	var all addressesByFamily
	for _, a := range n.addresses {
		a.addTo(interfaces)
		if ip := a.Addr(); !ip.IsLoopback() {
			all.add(ip, ip.String())
		}
	}
	var names []string
	for name, facts := range interfaces.Fields() {
		name = strings.ReplaceAll(name, ":", "_")
		names = append(names, name)
		f.set(name, facts)
	}
	f.set("interfaces", names)
	f.set("default_ipv4", n.describe(n.route4, interfaces))
	f.set("default_ipv6", n.describe(n.route6, interfaces))
	f.set("all_ipv4_addresses", all.ipv4)
	f.set("all_ipv6_addresses", all.ipv6)
	var local addressesByFamily
	for _, p := range n.local {
		text := p.String()
		if p.IsSingleIP() {
			text = p.Addr().String()
		}
		local.add(p.Addr(), text)
	}
	f.set("locally_reachable_ips", value.DictOf("ipv4", local.ipv4, "ipv6", local.ipv6))
}

type addressesByFamily struct{ ipv4, ipv6 []string }

func (a *addressesByFamily) add(ip netip.Addr, text string) {
	if ip.Is4() {
		a.ipv4 = append(a.ipv4, text)
	} else {
		a.ipv6 = append(a.ipv6, text)
	}
}

func (a address) facts() *value.Dict {
	prefix := strconv.Itoa(a.Bits())
	if !a.Addr().Is4() {
		return value.DictOf("address", a.Addr().String(), "prefix", prefix, "scope", a.scope)
	}
	broadcast := ""
	if a.broadcast.IsValid() {
		broadcast = a.broadcast.String()
	}
	return value.DictOf("address", a.Addr().String(), "broadcast", broadcast,
		"netmask", net.IP(net.CIDRMask(a.Bits(), 32)).String(), "network", a.Masked().Addr().String(), "prefix", prefix)
}

func (a address) addTo(interfaces *value.Dict) {
	for _, name := range []string{a.device, a.label} {
		if !interfaces.Has(name) {
			interfaces.Set(name, value.NewDict(1))
		}
	}
	switch own := interfaces.Dict(a.label); {
	case !a.Addr().Is4():
		appendTo(own, "ipv6", a.facts())
	case a.secondary || own.Has("ipv4"):
		appendTo(own, "ipv4_secondaries", a.facts())
	default:
		own.Set("ipv4", a.facts())
	}
	if a.secondary && a.label != a.device {
		appendTo(interfaces.Dict(a.device), "ipv4_secondaries", a.facts())
	}
}

// describe gives a default route with the address that it leaves from.
func (n network) describe(r route, interfaces *value.Dict) *value.Dict {
	d := value.NewDict(0)
	if r.gateway.IsValid() {
		d.Set("gateway", r.gateway.String())
	}
	if r.device != "" {
		d.Set("interface", r.device)
	}
	for _, a := range n.addresses {
		if a.Addr() != r.source {
			continue
		}
		device := interfaces.Dict(a.device)
		d.Update(a.facts())
		d.Set("macaddress", device.Text("macaddress"))
		d.Set("mtu", device.Get("mtu"))
		d.Set("type", cmp.Or(device.Text("type"), "unknown"))
		if a.Addr().Is4() {
			d.Set("alias", a.label)
		}
		break
	}
	return d
}
