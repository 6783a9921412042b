package facts

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
)

// Select runs only the named probes, for callers that need less than a whole subset. What a probe has
// not found by the timeout is left out.
func Select(ctx context.Context, timeout time.Duration, names ...string) *value.Dict {
	var chosen []probe
	for _, s := range subsets() {
		for _, p := range s.probes {
			if slices.Contains(names, p.name) {
				chosen = append(chosen, p)
			}
		}
	}
	found, _ := runProbes(ctx, newHost("", Options{Timeout: timeout}), chosen)
	return found
}

// OSRelease returns the fields of /etc/os-release.
func OSRelease() map[string]string { return newHost("", Options{}).osRelease() }

// Interface is a network interface.
type Interface struct {
	Name, MAC string
	Up        bool
	Addresses []Address
}

// Address is one of an interface's addresses.
type Address struct {
	netip.Prefix
	Broadcast    netip.Addr
	Label, Scope string
	Secondary    bool
}

// Interfaces returns the host's network interfaces.
func Interfaces(ctx context.Context) ([]Interface, error) {
	n, err := newHost("", Options{}).readNetwork(ctx)
	addresses := map[string][]Address{}
	for _, a := range n.addresses {
		addresses[a.device] = append(addresses[a.device], Address{a.Prefix, a.broadcast, a.label, a.scope, a.secondary})
	}
	all := make([]Interface, len(n.links))
	for i, l := range n.links {
		all[i] = Interface{l.name, l.facts.Text("macaddress"), l.facts.Get("active") == true, addresses[l.name]}
		if l.facts.Text("type") == "loopback" {
			all[i].MAC = "00:00:00:00:00:00"
		}
	}
	return all, err
}
