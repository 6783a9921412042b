package broker

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/store"
)

// Cluster is a server's place among others.
type Cluster struct {
	// ID keeps out the servers of another cluster that has the same authority. It is empty in the oldest clusters.
	ID   string
	Self api.Member
	// Advertise returns the Addresses of Self, given the port for agents.
	Advertise func(port int) []string
	// Routes are those of the others.
	Routes []string
	// TLS admits only the cluster's servers, at both ends.
	TLS *tls.Config
	// Tell returns this server's news, and Hear is given that of each, twice a second.
	Tell func() News
	Hear func(News)
}

// News is what each server must know without a quorum. It only ever grows.
type News struct {
	// Removed are the names of the servers that may not come back.
	Removed []string
	// Table is the sequence number of the table's newest write.
	Table uint64
}

func (c *Cluster) apply(settings *natsserver.Options) error {
	host, portText, err := net.SplitHostPort(c.Self.Route)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return fmt.Errorf("%q is not HOST:PORT", c.Self.Route)
	}
	// A write to the history never crosses to another server, so it works only where
	// the stream's leader is. That fences off a server which has not yet noticed that it no longer leads.
	fence := &natsserver.SubjectPermission{Deny: []string{store.HistorySubjects}}
	settings.Tags = []string{c.Self.Name}
	settings.Cluster = natsserver.ClusterOpts{
		Name: cmp.Or(c.ID, "drover"), Host: host, Port: port, NoAdvertise: true, TLSConfig: c.TLS, TLSTimeout: link.HandshakeTimeout.Seconds(),
		PingInterval: 2 * time.Second, Permissions: &natsserver.RoutePermissions{Import: fence, Export: fence},
		Advertise: c.Self.Route, Compression: natsserver.CompressionOpts{Mode: natsserver.CompressionOff},
	}
	for _, route := range c.Routes {
		settings.Routes = append(settings.Routes, &url.URL{Scheme: "nats-route", Host: route})
	}
	return nil
}

// Reaches counts this server and those to which it has a route.
func (b *Broker) Reaches() int { return b.nats.NumRemotes() + 1 }

// Leads reports whether Raft has elected this server for the history stream, which makes it the cluster's leader.
func (b *Broker) Leads() bool { return b.nats.JetStreamIsStreamLeader(storeAccount, store.History) }
