package status

import (
	"net"
	"net/netip"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/resource/facts"
)

func TestInterfaces(t *testing.T) {
	at := func(text string) facts.Address {
		return facts.Address{Prefix: netip.MustParsePrefix(text), Label: "l", Scope: "global"}
	}
	second := at("10.0.0.9/8")
	second.Secondary = true
	host := interfaces{
		{Name: "lo", Addresses: []facts.Address{at("127.0.0.1/8"), at("::1/128")}},
		{Name: "eth0", MAC: "aa:bb", Up: true, Addresses: []facts.Address{at("192.0.2.5/24"), second, at("2001:db8::1/64")}},
	}
	expect := func(want string) func(any, error) {
		return func(v any, err error) {
			t.Helper()
			got := value.Repr(value.From(v))
			if err != nil {
				got = err.Error()
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
	v4 := addresses(netip.Addr.Is4)
	expect(`['10.0.0.9', '192.0.2.5']`)(v4(host, &addressArgs{}))
	expect(`['127.0.0.1']`)(v4(host, &addressArgs{Interfaces: []string{"lo"}, Loopback: true}))
	// As for network.is_private, a range that is reserved for documentation is not public.
	expect(`['10.0.0.9', '192.0.2.5']`)(v4(host, &addressArgs{Type: "private"}))
	routed := interfaces{{Name: "eth0", Addresses: []facts.Address{at("192.0.2.5/24"), at("193.0.2.5/24")}}}
	expect(`['193.0.2.5']`)(v4(routed, &addressArgs{Type: "public"}))
	expect(`['192.0.2.5']`)(v4(host, &addressArgs{Subnet: "192.0.0.0/16"}))
	expect(`"x" is not an address, or a subnet such as 192.0.2.0/24`)(v4(host, &addressArgs{Subnet: "x"}))
	expect(`['2001:db8::1']`)(addresses(netip.Addr.Is6)(host, &addressArgs{}))
	expect(`['10.0.0.0/8', '192.0.2.0/24']`)(subnets(netip.Addr.Is4)(host, &subnetsArgs{}))
	expect(`True`)(host.inSubnet(&subnetArgs{"2001:db8::/32"}))
	expect(`False`)(host.inSubnet(&subnetArgs{"192.0.2.6"}))
	expect(`'192.0.2.5'`)(ofOne(firstIPv4)(host, &interfaceArgs{"eth0"}))
	expect(`Interface "x" not in available interfaces: "lo", "eth0"`)(ofOne(firstIPv4)(host, &interfaceArgs{"x"}))
	expect(`{'eth0': {'up': True, 'hwaddr': 'aa:bb', 'inet': [{'address': '192.0.2.5', 'netmask': '255.255.255.0', 'broadcast': None, 'label': 'l'}], ` +
		`'secondary': [{'address': '10.0.0.9', 'netmask': '255.0.0.0', 'broadcast': None, 'label': 'l', 'type': 'inet'}], ` +
		`'inet6': [{'address': '2001:db8::1', 'prefixlen': '64', 'scope': 'global'}]}}`)(host[1:].describe(nil))
}

func TestRoutes(t *testing.T) {
	const none = "00000000000000000000000000000000"
	all := parseRoutes("Iface Destination Gateway Flags RefCnt Use Metric Mask\neth0 00000000 0A00000A 0003 0 0 0 00000000\n",
		"20010db8000000000000000000000000 40 "+none+" 00 "+none+" 0 0 0 00000001 eth0\n"+none+" 00 "+none+" 00 "+none+" 0 0 0 00200200 lo\n")
	for i, want := range []route{
		{"inet", "0.0.0.0", "10.0.0.10", "0.0.0.0", "UG", "eth0"}, {"inet6", "2001:db8::/64", "::", "", "U", "eth0"}, {"inet6", "::/0", "::", "", "!", "lo"},
	} {
		if all[i] != want || all[i].isDefault() != (i == 0) {
			t.Errorf("got %v, want %v; only the first is a default route", all[i], want)
		}
	}
}

func TestThisHostsNetwork(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	moduletest.Steps(t, networkFunctions(), module.Call{}, []moduletest.Step{
		{"network.connect|127.0.0.1|" + port, `{'result': True, 'comment': 'Successfully connected to 127.0.0.1 (127.0.0.1) on tcp port ` + port + `'}`},
		{"network.connect|127.0.0.1|" + port + "|family=ipv6", `failed: Unable to connect`},
		{"network.connect|127.0.0.1|" + port + "|timeout=0", `failed: timeout must be`},
		{"network.ip_addrs|include_loopback=True|cidr=127.0.0.1", `['127.0.0.1']`},
		{"network.ip_in_subnet|192.0.2.1|192.0.2.0/24", `True`},
	})
	listener.Close()
}
