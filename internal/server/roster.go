package server

import (
	"context"
	"crypto/rand"
	"errors"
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

const (
	rosterFormat = 1
)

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

func (s *Server) inCluster() bool {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	return len(s.roster.Others) > 0
}

func namesOf(members []api.Member) (names []string) {
	for _, m := range members {
		names = append(names, m.Name)
	}
	slices.Sort(names)
	return names
}

func (s *Server) rosterFile() string { return filepath.Join(s.privateDir(), "cluster.json") }

// internalAddressOf returns where a member takes HTTP requests from other servers: one port above its route.
func internalAddressOf(route string) (string, error) {
	host, portText, err := net.SplitHostPort(route)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if ip := net.ParseIP(host); err != nil || portErr != nil || port == 0 || host == "" || ip != nil && ip.IsUnspecified() {
		return "", fmt.Errorf("--cluster must be the HOST:PORT by which the other servers reach this one, and is %q", route)
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)+1)), nil
}

// loadRoster reads the roster, and joins a cluster if there is a token for one.
func (s *Server) loadRoster(ctx context.Context) (err error) {
	s.roster.Name = "drover"
	known, err := statefile.Load(s.rosterFile(), rosterFormat, &s.roster)
	switch {
	case err != nil:
		return err
	case s.config.Cluster == "" && (len(s.roster.Others) > 0 || s.config.Join != ""):
		return errors.New("a server of a cluster needs --cluster HOST:PORT, by which the others reach it")
	case s.config.Cluster == "":
		return nil
	}
	if s.internalAddress, err = internalAddressOf(s.config.Cluster); err != nil {
		return err
	}
	if !known {
		s.roster = newRoster()
		err = statefile.Save(s.rosterFile(), rosterFormat, s.roster)
	}
	if err == nil && s.config.Join != "" && len(s.roster.Others) == 0 {
		err = s.join(ctx)
	}
	return err
}

// clusterConfig is nil for a server that is alone.
func (s *Server) clusterConfig() *broker.Cluster {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	if len(s.roster.Others) == 0 {
		return nil
	}
	place := &broker.Cluster{
		ID: s.roster.Cluster, Self: api.Member{Name: s.roster.Name, Route: s.config.Cluster}, Advertise: s.config.advertised,
		TLS: s.memberTLS(), Tell: s.news, Hear: s.hear,
	}
	for _, other := range s.roster.Others {
		place.Routes = append(place.Routes, other.Route)
	}
	return place
}

// learn adds members to the roster, and reports whether that changed it.
func (s *Server) learn(members ...api.Member) (changed bool, err error) {
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	for _, m := range members {
		m.Leads, m.Heard, m.Joining = false, false, false
		isSame := func(o api.Member) bool {
			return o.Name == m.Name && o.Route == m.Route && slices.Equal(o.Addresses, m.Addresses)
		}
		if m.Name != s.roster.Name && !slices.Contains(s.roster.Removed, m.Name) && !slices.ContainsFunc(s.roster.Others, isSame) {
			replaces := func(o api.Member) bool { return o.Name == m.Name || o.Route == m.Route }
			s.roster.Others = append(slices.DeleteFunc(slices.Clone(s.roster.Others), replaces), m)
			changed = true
		}
	}
	if !changed {
		return false, nil
	}
	return true, statefile.Save(s.rosterFile(), rosterFormat, s.roster)
}

// members is empty for a server that is alone.
func (s *Server) members() []api.Member {
	members := s.running.Load().Members()
	s.rosterMu.Lock()
	defer s.rosterMu.Unlock()
	members = slices.DeleteFunc(members, func(m api.Member) bool { return slices.Contains(s.roster.Removed, m.Name) })
	for _, other := range s.roster.Others {
		if !slices.ContainsFunc(members, func(m api.Member) bool { return m.Name == other.Name }) {
			members = append(members, other)
		}
	}
	return members
}

// agentAddresses are where agents may connect, this server's first.
func (s *Server) agentAddresses() []string {
	addresses := s.config.advertised(portOf(s.running.Load().Address()))
	for _, member := range s.members() {
		for _, address := range member.Addresses {
			if !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

// leaderAddress is empty unless another server leads.
func (s *Server) leaderAddress() string {
	for _, member := range s.running.Load().Members() {
		if member.Leads && member.Route != s.config.Cluster {
			address, _ := internalAddressOf(member.Route) // it has checked its own
			return address
		}
	}
	return ""
}
