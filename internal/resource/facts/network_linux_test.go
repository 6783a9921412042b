package facts

import (
	"net"
	"net/netip"
	"slices"
	"testing"
)

func TestNetlinkAgreesWithTheStandardLibrary(t *testing.T) {
	n, err := newHost("", Options{}).readNetwork(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	want, err := net.InterfaceAddrs()
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range want {
		if !slices.ContainsFunc(n.addresses, func(b address) bool { return b.String() == a.String() }) {
			t.Errorf("%s is not among %v", a, n.addresses)
		}
	}
	if loopback := netip.MustParsePrefix("127.0.0.1/32"); !slices.Contains(n.local, loopback) {
		t.Errorf("%s is not among %v", loopback, n.local)
	}
}
