package cluster

import (
	"crypto/rand"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/sys/statefile"
)

const rosterFormat = 1

// roster is a server's name, and the others in its cluster. With none, it is alone.
type roster struct {
	Name   string       `json:"name"`
	Others []api.Member `json:"others,omitempty"`
	// Cluster is broker.Cluster's ID.
	Cluster string `json:"cluster,omitempty"`
	// Removed are the names of the servers that may not come back.
	Removed []string `json:"removed,omitempty"`
	// WasCluster is set for one that was made from a cluster's store. Its agents may know it by no address but those that it tells them.
	WasCluster bool `json:"was_cluster,omitempty"`
}

func newRoster() roster {
	return roster{Name: "server-" + strings.ToLower(rand.Text()[:8]), Cluster: "drover-" + strings.ToLower(rand.Text()[:8])}
}

// InCluster reports whether the roster has other servers.
func (n *Node) InCluster() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.roster.Others) > 0
}

func namesOf(members []api.Member) (names []string) {
	for _, m := range members {
		names = append(names, m.Name)
	}
	slices.Sort(names)
	return names
}

// File returns the path of the roster.
func (n *Node) File() string { return filepath.Join(n.PrivateDir, "cluster.json") }

// internalAddressOf returns where a member takes HTTP requests from other servers: one port above its route.
func internalAddressOf(route string) (string, error) {
	host, portText, err := net.SplitHostPort(route)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if ip := net.ParseIP(host); err != nil || portErr != nil || port == 0 || host == "" || ip != nil && ip.IsUnspecified() {
		return "", fmt.Errorf("--cluster must be the HOST:PORT by which the other servers reach this one, and is %q", route)
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)+1)), nil
}

// BrokerConfig is nil for a server that is alone.
func (n *Node) BrokerConfig() *broker.Cluster {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.roster.Others) == 0 {
		return nil
	}
	place := &broker.Cluster{
		ID: n.roster.Cluster, Self: api.Member{Name: n.roster.Name, Route: n.Route}, Advertise: n.Advertise,
		TLS: n.memberTLS(), Tell: n.news, Hear: n.hear,
	}
	for _, other := range n.roster.Others {
		place.Routes = append(place.Routes, other.Route)
	}
	return place
}

// Learn adds members to the roster, and saves it if that changed it.
func (n *Node) Learn(members ...api.Member) error {
	changed := false
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, m := range members {
		m.Leads = false
		m.Heard = false
		m.Joining = false
		isSame := func(o api.Member) bool {
			return o.Name == m.Name && o.Route == m.Route && slices.Equal(o.Addresses, m.Addresses)
		}
		if m.Name != n.roster.Name && !slices.Contains(n.roster.Removed, m.Name) && !slices.ContainsFunc(n.roster.Others, isSame) {
			replaces := func(o api.Member) bool { return o.Name == m.Name || o.Route == m.Route }
			n.roster.Others = append(slices.DeleteFunc(slices.Clone(n.roster.Others), replaces), m)
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return statefile.Save(n.File(), rosterFormat, n.roster)
}

// Members is empty for a server that is alone.
func (n *Node) Members() []api.Member {
	members := n.Broker.Load().Members()
	n.mu.Lock()
	defer n.mu.Unlock()
	members = slices.DeleteFunc(members, func(m api.Member) bool { return slices.Contains(n.roster.Removed, m.Name) })
	for _, other := range n.roster.Others {
		if !slices.ContainsFunc(members, func(m api.Member) bool { return m.Name == other.Name }) {
			members = append(members, other)
		}
	}
	return members
}

// AgentAddresses are where agents may connect, this server's first.
func (n *Node) AgentAddresses() []string {
	_, portText, _ := net.SplitHostPort(n.Broker.Load().Address()) // it is bound, so it is valid
	port, _ := strconv.Atoi(portText)
	addresses := n.Advertise(port)
	for _, member := range n.Members() {
		for _, address := range member.Addresses {
			if !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

// leaderAddress is empty unless another server leads.
func (n *Node) leaderAddress() string {
	for _, member := range n.Broker.Load().Members() {
		if member.Leads && member.Route != n.Route {
			address, _ := internalAddressOf(member.Route) // it has checked its own
			return address
		}
	}
	return ""
}

// mayHaveQuorum counts the servers that are connected, so it notices at once that one has stopped.
// Raft takes ten seconds to, and a write sent meanwhile would have an unknown outcome.
func (n *Node) mayHaveQuorum() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.Broker.Load().Reaches() > (len(n.roster.Others)+1)/2
}
