// Package api is the server's HTTP API as its clients see it: the shapes that
// are not a job's, and a client. Programs depend on these shapes: add to them,
// never rename.
package api

import "time"

const (
	// DefaultDir is where a server keeps everything.
	DefaultDir = "/var/lib/drover/server"
	// SocketName is the API's socket in that folder.
	SocketName = "api.sock"
	// RelayProtocol is what a relay's connection is upgraded to: package wire's.
	RelayProtocol = "drover-wire/1"
	// Heartbeat is the longest that a stream is silent.
	Heartbeat = 15 * time.Second
	// TicketHeader carries Started.Ticket.
	TicketHeader = "Drover-Ticket"
	// NoQuorumHeader marks a backup that one server of a cluster made of its own copy, which may be behind.
	NoQuorumHeader = "Drover-No-Quorum"
)

// Server describes a server to a client.
type Server struct {
	Version string `json:"version"`
	Pin     string `json:"pin"`
	// Addresses are where agents connect.
	Addresses []string `json:"addresses"`
	// Members are the servers of its cluster, if it is in one.
	Members []Member `json:"members,omitempty"`
	// User is who the client is.
	User string `json:"user"`
	// Losses are those that nobody has acknowledged.
	Losses []Loss `json:"losses,omitempty"`
}

// LostPart is the part of a server's store that has lost something.
type LostPart string

// The values of LostPart.
const (
	LostHistory LostPart = "history"
	LostAudit   LostPart = "audit"
	// LostReplica is one server's copy, in a cluster that has a whole one too.
	LostReplica LostPart = "replica"
)

// Loss is something that a server had stored, and has found to be gone.
type Loss struct {
	Part    LostPart  `json:"part"`
	Found   time.Time `json:"found"`
	Message string    `json:"message"`
}

// Member is one server of a cluster.
type Member struct {
	Name string `json:"name"`
	// Route is its address for the other servers, and Addresses are those for agents.
	Route     string   `json:"route"`
	Addresses []string `json:"addresses"`
	Leads     bool     `json:"leads,omitempty"`
	// Heard is set if the leader has just heard from it.
	Heard bool `json:"heard,omitempty"`
	// Joining is set until it counts for the quorum. Meanwhile the cluster may not outlast the loss of another.
	Joining bool `json:"joining,omitempty"`
}
