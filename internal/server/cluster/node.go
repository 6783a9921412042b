// Package cluster is a server's part in a cluster: who the members are, joining and
// removal, leading once Raft elects it, and passing requests on to the leader.
package cluster

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/ca"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

// Options describe a server to its Node.
type Options struct {
	// Dir is the server's folder, and PrivateDir the one in it that holds the roster and the store.
	Dir, PrivateDir string
	AuthorityFile   string
	// Route is --cluster: the address by which other servers reach this one. It may be empty.
	Route string
	// Advertise returns where agents are told to connect, given the broker's port.
	Advertise func(port int) []string
	// Gate has the server's password file.
	Gate *signin.Gate
	Log  *slog.Logger
}

// Node is one server's membership. A server that is alone has one too.
type Node struct {
	Options
	// InternalAddress is where the other servers pass requests on. Open sets it, if there is a Route.
	InternalAddress string

	// The server sets these as it starts. It replaces the last two when it grows into a cluster.
	Authority *ca.Authority
	Broker    atomic.Pointer[broker.Broker]
	Witness   atomic.Pointer[store.Witness]

	newcomer chan api.Member
	expelled chan struct{}

	mu     sync.Mutex
	roster roster
}

// New returns a node that is alone until Load or Open reads its roster.
func New(options Options) *Node {
	return &Node{Options: options, roster: roster{Name: "drover"}, newcomer: make(chan api.Member, 1), expelled: make(chan struct{}, 1)}
}

// Name returns the server's name in the cluster.
func (n *Node) Name() string { return n.roster.Name }

// WasCluster reports whether the server was made from a cluster's store.
func (n *Node) WasCluster() bool { return n.roster.WasCluster }

// Newcomer delivers the first server that joins one which was alone.
func (n *Node) Newcomer() <-chan api.Member { return n.newcomer }

// Expelled is signalled when the cluster has removed this server.
func (n *Node) Expelled() <-chan struct{} { return n.expelled }

// Load reads the roster, and reports whether there is one.
func (n *Node) Load() (known bool, err error) {
	return statefile.Load(n.File(), rosterFormat, &n.roster)
}

// Open reads or makes the roster. With a token, a server that is alone joins that cluster.
func (n *Node) Open(ctx context.Context, token string) error {
	known, err := n.Load()
	switch {
	case err != nil:
		return err
	case n.Route == "" && (n.InCluster() || token != ""):
		return errors.New("a server of a cluster needs --cluster HOST:PORT, by which the others reach it")
	case n.Route == "":
		return nil
	}
	n.InternalAddress, err = internalAddressOf(n.Route)
	if err != nil {
		return err
	}
	if !known {
		n.roster = newRoster()
		if err := statefile.Save(n.File(), rosterFormat, n.roster); err != nil {
			return err
		}
	}
	if token == "" || n.InCluster() {
		return nil
	}
	return n.join(ctx, token)
}

// Leave saves the roster of a new server that is alone, for its next start. That server refuses
// all the members of its old cluster, and Leave returns the routes of the others.
func (n *Node) Leave(wasCluster bool) (routes []string, err error) {
	removed := n.roster.Removed
	if n.InCluster() {
		removed = slices.Concat(removed, namesOf(n.roster.Others), []string{n.Name()})
	}
	for _, other := range n.roster.Others {
		routes = append(routes, other.Route)
	}
	fresh := newRoster()
	fresh.WasCluster = wasCluster
	fresh.Removed = slices.Compact(slices.Sorted(slices.Values(removed)))
	return routes, statefile.Save(n.File(), rosterFormat, fresh)
}
